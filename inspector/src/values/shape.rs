//! A type's shape, as far as showing a value needs it.
//!
//! [`slotworld::Data`] does not tell an `f32` from an `f64`, an arena's handle from a number, or a variant from a
//! string. The shape does. The grammar is in docs/file-format.md.

/// A part's position in its shape.
pub(super) type PartId = usize;

pub(super) enum Part {
    /// A primitive by its name, or `?` for a part that is hidden.
    Primitive(String),
    Option(PartId),
    Sequence(PartId),
    Map(PartId, PartId),
    Tuple(Vec<PartId>),
    /// A member with aliases is listed under each of its names.
    Struct(Vec<(String, PartId)>),
    Enum(Vec<(String, PartId)>),
}

/// The first part is the whole type.
pub(super) struct Shape(Vec<Part>);

impl Shape {
    /// Reads a shape that a schema has given out, whose depth the library has bounded. Any other text gives a shape
    /// that says nothing.
    pub(super) fn parse(text: &str) -> Self {
        let mut parser = Parser { rest: text, parts: Vec::new(), ancestors: Vec::new() };
        Self(parser.part().map_or(Vec::new(), |_| parser.parts))
    }

    pub(super) fn part(&self, id: Option<PartId>) -> Option<&Part> {
        self.0.get(id?)
    }
}

struct Parser<'a> {
    rest: &'a str,
    parts: Vec<Part>,
    /// The parts that have been begun and not finished, outermost first.
    ancestors: Vec<PartId>,
}

impl<'a> Parser<'a> {
    fn take(&mut self, sign: &str) -> bool {
        self.rest.strip_prefix(sign).map(|rest| self.rest = rest).is_some()
    }

    fn word(&mut self) -> &'a str {
        let end = self.rest.find(|it: char| !it.is_ascii_alphanumeric() && it != '?');
        let word;
        (word, self.rest) = self.rest.split_at(end.unwrap_or(self.rest.len()));
        word
    }

    fn part(&mut self) -> Option<PartId> {
        if self.take("^") {
            let levels = self.word().parse().ok()?;
            return self.ancestors.get(self.ancestors.len().checked_sub(levels)?).copied();
        }
        let id = self.parts.len();
        self.parts.push(Part::Tuple(Vec::new()));
        self.ancestors.push(id);
        self.parts[id] = if self.take("option<") {
            Part::Option(self.part_before(">")?)
        } else if self.take("map<") {
            Part::Map(self.part_before(",")?, self.part_before(">")?)
        } else if self.take("[") {
            Part::Sequence(self.part_before("]")?)
        } else if self.take("(") {
            Part::Tuple(self.list(",", ")", Self::part)?)
        } else if self.take("{") {
            Part::Struct(self.list(",", "}", Self::member)?.concat())
        } else if self.take("<") {
            Part::Enum(self.list("|", ">", Self::member)?.concat())
        } else {
            Part::Primitive(Some(self.word()).filter(|word| !word.is_empty())?.into())
        };
        self.ancestors.pop();
        Some(id)
    }

    fn part_before(&mut self, sign: &str) -> Option<PartId> {
        self.part().filter(|_| self.take(sign))
    }

    fn list<T>(&mut self, between: &str, close: &str, item: fn(&mut Self) -> Option<T>) -> Option<Vec<T>> {
        let mut items = Vec::new();
        while !self.take(close) {
            items.push(item(self)?);
            self.take(between);
        }
        Some(items)
    }

    fn member(&mut self) -> Option<Vec<(String, PartId)>> {
        let (mut names, mut letters) = (vec![String::new()], self.rest.chars());
        loop {
            match letters.next()? {
                ':' => break,
                '/' => names.push(String::new()),
                '\\' => names.last_mut()?.push(letters.next()?),
                letter => names.last_mut()?.push(letter),
            }
        }
        self.rest = letters.as_str();
        let part = self.part()?;
        Some(names.into_iter().map(|name| (name, part)).collect())
    }
}
