//! The options that select a space of a puzzle, and the keyword enums among them.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// Which space of a puzzle is meant. Each field is the command-line option of the same name.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct SpaceOptions {
    /// What counts as one move.
    pub metric: Metric,
    /// The generators, as in `U,R`, `U D', R L'` or `U,R2=2`. By default, the puzzle's own.
    pub moves: Option<String>,
    /// The selected pieces, as in `corners:orient,FR=FL=BR=BL`. By default, all.
    pub pieces: Option<String>,
    /// The colours of the solved position, as in `000111` or `0,0,0,1,1,1`: one for each piece of a
    /// puzzle with one orbit, or for each point of a list of permutations.
    pub colors: Option<String>,
    /// Whether a rotated cube is the same position. By default it is on even cubes only.
    pub frame: Option<Frame>,
    /// Which centres of a cube are distinguished.
    pub centers: Centers,
    /// The positions at distance 0, or `rotations`. By default, the solved position.
    pub goals: Vec<String>,
    /// Stickers to identify.
    pub quotient: Option<Quotient>,
    /// Only positions in which these pieces are as in the first goal are counted.
    pub solved: Option<String>,
    /// Only positions that these generators reach from the first goal are counted.
    pub within: Option<String>,
    /// The position that replaces the first goal in `solved` and `within`.
    pub subset_from: Option<String>,
    /// Every position in which the pieces of one of these lists are as in a goal is a goal.
    pub goal_pieces: Vec<String>,
    /// A goal followed by any sequence of these generators is a goal.
    pub goal_moves: Option<String>,
    /// Whether the images of the goals under the puzzle's rotations are goals.
    pub neutral: bool,
}

/// A word that is no value of a keyword enum such as [`Metric`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{word:?} is not a {description}; choose from {}", expected.join(", "))]
pub struct KeywordError {
    /// The word as given.
    pub word: String,
    /// What the enum selects, such as "metric".
    pub description: &'static str,
    /// The names of the enum's values.
    pub expected: Vec<&'static str>,
}

/// Declares an enum whose values are parsed from keywords. The first keyword is the displayed one.
macro_rules! keyword_enum {
    (
        $(#[$enum_attribute:meta])*
        $name:ident, $description:literal {
            $($(#[$attribute:meta])* $variant:ident = $keyword:literal $(| $alias:literal)*,)+
        }
    ) => {
        $(#[$enum_attribute])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum $name {
            $($(#[$attribute])* $variant,)+
        }

        impl $name {
            /// Every value.
            pub const ALL: &[Self] = &[$(Self::$variant),+];

            /// The value's keyword.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $keyword,)+
                }
            }

            /// The other keywords that parse as this value.
            pub fn aliases(self) -> &'static [&'static str] {
                match self {
                    $(Self::$variant => &[$($alias),*],)+
                }
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(self.name())
            }
        }

        impl Serialize for $name {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.serialize_str(self.name())
            }
        }

        impl<'de> Deserialize<'de> for $name {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
            }
        }

        impl FromStr for $name {
            type Err = KeywordError;

            fn from_str(word: &str) -> Result<Self, KeywordError> {
                match word.trim().to_ascii_lowercase().as_str() {
                    $($keyword $(| $alias)* => Ok(Self::$variant),)+
                    _ => Err(KeywordError {
                        word: word.to_owned(),
                        description: $description,
                        expected: vec![$($keyword),+],
                    }),
                }
            }
        }
    };
}

keyword_enum! {
    /// What counts as one move.
    #[derive(Default)]
    Metric, "metric" {
        /// Each generator and its inverse. On cubes: outer blocks, by a quarter turn.
        #[default]
        Qtm = "qtm",
        /// Every power of a generator. On cubes: outer blocks, by any amount.
        Ftm = "ftm" | "htm",
        /// Only the generators as written.
        Listed = "listed",
        /// One layer of a cube, by any amount.
        Stm = "stm",
        /// One layer of a cube, by a quarter turn.
        Qstm = "qstm" | "sqtm",
        /// Any turns about one axis of a cube.
        Atm = "atm",
        /// Any block of adjacent layers of a cube, by any amount.
        Btm = "btm",
        /// Any block of adjacent layers of a cube, by a quarter turn.
        Qbtm = "qbtm" | "bqtm",
    }
}

keyword_enum! {
    /// Whether a rotated cube is the same position.
    Frame, "frame" {
        /// Positions that differ by a rotation of the whole cube are identified.
        Free = "free",
        /// A rotated cube is a different position.
        Fixed = "fixed",
    }
}

keyword_enum! {
    /// Which centres of a cube are distinguished.
    #[derive(Default)]
    Centers, "kind of centres" {
        /// Centres of one colour are identical.
        #[default]
        Plain = "plain",
        /// All centres are distinct.
        Labelled = "labelled" | "labeled",
        /// All centres are distinct and have an orientation: the supercube.
        Oriented = "oriented",
    }
}

keyword_enum! {
    /// An identification of stickers.
    Quotient, "quotient" {
        /// Each sticker with the one opposite it through the middle of the cube.
        Antipodal = "antipodal",
    }
}
