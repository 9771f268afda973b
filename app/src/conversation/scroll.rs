//! Scrolling: it follows the end until the user scrolls up, loads rows near the edges, and remembers its place.

use std::cell::RefCell;
use std::collections::HashMap;

use belay_model::Seq;
use leptos::html;
use leptos::prelude::*;
use web_sys::Element;

use super::feed::{Cursor, Feed, Threads};
use crate::browser::{closest, find, on_resize};
use crate::frame::{Frame, use_frame};

/// In pixels, as are all distances here.
const AT_END: i32 = 24;
/// When the last line is swapped for another, the browser may move up by this much before the new one is in.
const SWAP: i32 = 64;
const NEAR_EDGE: i32 = 600;

/// A row, and how far its top is below the viewport's.
type Place = (Seq, f64);

thread_local! {
    /// For each run that was left away from its end.
    static PLACES: RefCell<HashMap<String, Place>> = RefCell::default();
}

pub fn place_in(run: &str) -> Option<Place> {
    PLACES.with_borrow(|places| places.get(run).copied())
}

#[derive(Clone, Copy)]
pub struct Scroller {
    pub following: RwSignal<bool>,
    element: NodeRef<html::Div>,
    frame: Frame,
    threads: Threads,
    feed: Feed,
    loading: StoredValue<bool>,
    /// The scroll position and the content's height, as they were last seen.
    last: StoredValue<(i32, i32)>,
}

impl Scroller {
    pub fn new(element: NodeRef<html::Div>, threads: Threads, feed: Feed) -> Self {
        let left_at = place_in(threads.run.id().as_str());
        let following = RwSignal::new(threads.focus.read_untracked().is_empty() && left_at.is_none());
        let (loading, last) = Default::default();
        let scroller = Self { following, element, frame: use_frame(), threads, feed, loading, last };
        Effect::new(move |_| {
            let element = element.get()?;
            for watched in [element.first_element_child()?, element.into()] {
                on_resize(&watched, move || _ = scroller.on_resize());
            }
            request_animation_frame(move || _ = scroller.show_focus().or_else(|| scroller.restore(left_at?)));
            Some(())
        });
        scroller
    }

    pub fn on_scroll(self) {
        let Some(element) = self.element() else { return };
        let (top, height) = (element.scroll_top(), element.scroll_height());
        let below = height - top - element.client_height();
        let (last_top, last_height) = std::mem::replace(&mut *self.last.write_value(), (top, height));
        let went_up = last_top - top > if height == last_height { 0 } else { SWAP };
        // Growth at the end also leaves room below, and must not end the following.
        let follows =
            !self.feed.later.get_untracked() && (below < AT_END || (self.following.get_untracked() && !went_up));
        if follows != self.following.get_untracked() {
            self.following.set(follows);
        }
        if below >= AT_END {
            self.on_resize();
        }
        let (run, place) = (self.threads.run.id().to_string(), self.place().filter(|_| !follows));
        PLACES.with_borrow_mut(|places| match place {
            Some(place) => places.insert(run, place),
            None => places.remove(&run),
        });
        if top < NEAR_EDGE && self.feed.earlier.get_untracked() {
            self.load(Cursor::Before(untrack(|| self.feed.first())));
        } else if below < NEAR_EDGE && self.feed.later.get_untracked() {
            self.load(Cursor::After(untrack(|| self.feed.last())));
        }
    }

    /// A row that is being opened should stay under the pointer.
    pub fn on_click(self, click: &web_sys::Event) {
        let overflows = self.element().is_some_and(|element| element.scroll_height() > element.client_height());
        if overflows && closest(click, "details:not([open]) > summary").is_some() {
            self.following.set(false);
        }
    }

    pub fn jump(self, cursor: Cursor) {
        self.frame.attempt(async move {
            let page = self.feed.read(self.threads.run.id(), cursor).await?;
            self.threads.focus.try_set(page.focus.clone());
            self.following.try_set(cursor == Cursor::End);
            self.feed.take(cursor, page);
            request_animation_frame(move || _ = self.show_focus().or_else(|| self.on_resize()));
            Ok(())
        });
    }

    fn load(self, cursor: Cursor) {
        if std::mem::replace(&mut self.loading.write_value(), true) {
            return;
        }
        self.frame.attempt(async move {
            let page = self.feed.read(self.threads.run.id(), cursor).await;
            let place = self.place();
            let taken = page.map(|page| self.feed.take(cursor, page));
            // The rows are in the page by then, and not yet painted.
            request_animation_frame(move || {
                place.and_then(|place| self.restore(place));
                self.loading.try_set_value(false);
            });
            taken
        });
    }

    fn on_resize(self) -> Option<()> {
        let element = self.element().filter(|_| self.following.get_untracked())?;
        element.set_scroll_top(element.scroll_height());
        self.last.set_value((element.scroll_top(), element.scroll_height()));
        Some(())
    }

    fn show_focus(self) -> Option<()> {
        let seq = *self.threads.focus.try_get_untracked()?.last()?;
        self.restore((seq, f64::from(self.element()?.client_height()) / 3.0))
    }

    fn place(self) -> Option<Place> {
        let element = self.element()?;
        let mut rows = std::iter::successors(find(&element, ".row").map(Element::from), Element::next_element_sibling);
        let row = rows.find(|row| row.get_bounding_client_rect().bottom() > top(&element))?;
        Some((row.get_attribute("data-seq")?.parse().ok()?, top(&row) - top(&element)))
    }

    fn restore(self, (seq, offset): Place) -> Option<()> {
        let element = self.element()?;
        let row = find(&element, &format!("[data-seq=\"{seq}\"]"))?;
        element.set_scroll_top(element.scroll_top() + (top(&row) - top(&element) - offset).round() as i32);
        Some(())
    }

    fn element(self) -> Option<Element> {
        self.element.try_get_untracked().flatten().map(Into::into)
    }
}

fn top(element: &Element) -> f64 {
    element.get_bounding_client_rect().top()
}
