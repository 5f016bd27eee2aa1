//! Line filter that recovers the input from a pasted interactive GAP session.

use std::borrow::Cow;

const PROMPT: &str = "gap>";

/// Returns `text` without prompts and output lines. Line numbers are preserved.
pub(super) fn extract_input(text: &str) -> Cow<'_, str> {
    if !text.lines().any(has_prompt) {
        return Cow::Borrowed(text);
    }
    let mut input = String::with_capacity(text.len());
    let mut is_in_statement = false;
    for line in text.lines() {
        let trimmed = line.trim_start();
        let prompted = trimmed
            .strip_prefix(PROMPT)
            .or_else(|| trimmed.strip_prefix('>'));
        let code = match prompted {
            Some(code) => code,
            // Input to the break loop does not belong to the script.
            None if trimmed.starts_with("brk") && trimmed.contains('>') => "",
            None if is_in_statement || starts_statement(line) => line,
            None => "",
        };
        let significant = strip_comment(code);
        if !significant.is_empty() && !significant.starts_with('?') {
            is_in_statement = !significant.ends_with(';');
        }
        input.push_str(code);
        input.push('\n');
    }
    Cow::Owned(input)
}

/// Returns whether `line` starts with GAP's prompt.
pub(super) fn has_prompt(line: &str) -> bool {
    line.trim_start().starts_with(PROMPT)
}

/// Returns whether `line`, which has no prompt, is a statement and not GAP's output.
fn starts_statement(line: &str) -> bool {
    let is_name = |name: &str| name.chars().all(|c| c.is_alphanumeric() || c == '_');
    let is_assignment = line
        .split_once(":=")
        .is_some_and(|(name, _)| is_name(name.trim_end()));
    let is_control_statement = ["for ", "if ", "while ", "repeat"]
        .iter()
        .any(|keyword| line.starts_with(keyword));
    is_assignment || is_control_statement || strip_comment(line).ends_with(';')
}

/// Returns `line` without its comment and surrounding white space.
fn strip_comment(line: &str) -> &str {
    let mut is_in_string = false;
    let mut is_escaped = false;
    let comment_start = line.find(|c| {
        is_in_string ^= c == '"' && !is_escaped;
        is_escaped = c == '\\' && !is_escaped;
        c == '#' && !is_in_string
    });
    line[..comment_start.unwrap_or(line.len())].trim()
}
