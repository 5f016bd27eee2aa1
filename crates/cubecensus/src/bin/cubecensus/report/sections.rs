//! Section tracking for text and Markdown: blank lines, table titles and legends.

use super::formatter::Item;

/// A column's heading and description.
pub struct LegendEntry {
    pub heading: String,
    pub description: String,
}

#[derive(Clone, Copy, PartialEq)]
enum Section {
    /// Consecutive fields, with no blank lines between them.
    Fields,
    /// A table, legend, paragraph or drawing.
    Block,
}

/// The state that decides what precedes each item.
#[derive(Default)]
pub struct SectionTracker {
    current_section: Option<Section>,
    table_count: usize,
    pending_legend: Vec<LegendEntry>,
}

impl SectionTracker {
    /// Returns the legend of the current table if `next_item` ends that table, or else no entries.
    pub fn take_legend(&mut self, next_item: Item<'_>) -> Vec<LegendEntry> {
        match next_item {
            Item::Row(_) | Item::JsonField { .. } => Vec::new(),
            _ => std::mem::take(&mut self.pending_legend),
        }
    }

    /// Records `item`, and appends a blank line to `output` if `item` starts a new section.
    pub fn start_item(&mut self, item: Item<'_>, output: &mut String) {
        let section = match item {
            Item::Field { .. } | Item::TextField { .. } | Item::InlineNote(_) => Section::Fields,
            Item::TableHeader { .. } | Item::Note(_) | Item::Explanation(_) | Item::Drawing(_) => {
                Section::Block
            }
            Item::JsonField { .. } | Item::Row(_) | Item::End => return,
        };
        if let Item::TableHeader { columns, .. } = item {
            self.table_count += 1;
            let entries = columns.iter().filter_map(|column| {
                Some(LegendEntry {
                    heading: column.heading.clone(),
                    description: column.description.clone()?,
                })
            });
            self.pending_legend = entries.collect();
        }
        if let Some(previous_section) = self.current_section.replace(section)
            && (previous_section == Section::Block || section == Section::Block)
        {
            output.push('\n');
        }
    }

    /// Returns whether the current table has a title, as every table but the first does.
    pub fn has_table_title(&self) -> bool {
        self.table_count > 1
    }
}
