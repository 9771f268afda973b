//! The page's query. Every view has a URL, so which panel, step, file or dialog is open is kept there.

use std::str::FromStr;

use belay_model::Span;
use leptos::prelude::*;
use leptos_router::hooks::use_location;
use serde::{Deserialize, Serialize};

/// Names and values, in order: a query, or a form's fields.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Fields(pub Vec<(String, String)>);

impl Fields {
    pub fn parse(query: &str) -> Self {
        Self(form_urlencoded::parse(query.trim_start_matches('?').as_bytes()).into_owned().collect())
    }

    /// An empty value counts as none.
    pub fn get(&self, name: &str) -> Option<&str> {
        self.0.iter().rfind(|(key, value)| key == name && !value.is_empty()).map(|(_, value)| value.as_str())
    }

    pub fn text(&self, name: &str) -> String {
        self.get(name).unwrap_or_default().to_owned()
    }

    pub fn all(&self, name: &str) -> Vec<String> {
        self.0.iter().filter(|(key, value)| key == name && !value.is_empty()).map(|(_, value)| value.clone()).collect()
    }

    pub fn parsed<T: FromStr>(&self, name: &str) -> Option<T> {
        self.get(name)?.parse().ok()
    }

    /// An empty value removes the field.
    #[must_use]
    pub fn with(mut self, name: &str, value: impl ToString) -> Self {
        self.0.retain(|(key, _)| key != name);
        self.0.extend(Some((name.to_owned(), value.to_string())).filter(|(_, value)| !value.is_empty()));
        self
    }

    #[must_use]
    pub fn only(&self, names: &[&str]) -> Self {
        Self(self.0.iter().filter(|(key, _)| names.contains(&key.as_str())).cloned().collect())
    }

    /// A link to the same page with this query.
    pub fn href(&self) -> String {
        format!("?{}", form_urlencoded::Serializer::new(String::new()).extend_pairs(&self.0).finish())
    }

    /// `step=3`, `step=3-7`, or the whole run.
    pub fn span(&self) -> Span {
        let steps = self.get("step").map(|text| text.split_once('-').unwrap_or((text, text)));
        let steps = steps.and_then(|(first, last)| first.parse().ok().zip(last.parse().ok()));
        steps.map_or(Span::Run, |(first, last)| Span::Steps { first, last })
    }
}

/// A link to the same page with just these fields.
pub fn link(fields: &[(&str, &dyn ToString)]) -> String {
    fields.iter().fold(Fields::default(), |all, (name, value)| all.with(name, value.to_string())).href()
}

pub fn use_query() -> Memo<Fields> {
    let search = use_location().search;
    Memo::new(move |_| Fields::parse(&search.get()))
}

/// Changes only when this one field does.
pub fn use_field(name: &'static str) -> Memo<String> {
    let query = use_query();
    Memo::new(move |_| query.read().text(name))
}
