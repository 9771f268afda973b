//! Images that are pasted or dropped into the composer.

use belay_model::{Problem, limits};
use leptos::prelude::*;
use web_sys::{DataTransfer, Event, File, FileReader};

use crate::browser::callback;
use crate::frame::Frame;

/// As data URLs.
#[derive(Clone, Copy, Default)]
pub struct Images(RwSignal<Vec<String>>);

impl Images {
    /// Leaves the event alone unless it brings files.
    pub fn take(self, frame: Frame, event: &Event, transfer: Option<DataTransfer>) {
        // A spreadsheet's cells come as text and as a picture. The text is what is meant.
        let transfer = transfer.filter(|it| event.type_() == "drop" || !it.types().includes(&"text/plain".into(), 0));
        let Some(files) = transfer.and_then(|transfer| transfer.files()) else { return };
        for file in (0..files.length()).filter_map(|index| files.get(index)) {
            event.prevent_default();
            if let Err(why) = self.read(&file) {
                frame.tell(Err(Problem::invalid(
                    format!("`{}` {why}", file.name()),
                    "attach a small PNG, JPEG, GIF or WebP, or name a file with @",
                )));
            }
        }
    }

    fn read(self, file: &File) -> Result<(), &'static str> {
        if !limits::IMAGE_TYPES.contains(&file.type_().as_str()) {
            return Err("is not an image that the model can read");
        }
        if file.size() * 4.0 / 3.0 > limits::IMAGE_BYTES as f64 {
            return Err("is too large");
        }
        let reader = FileReader::new().map_err(|_| "could not be read")?;
        let read = reader.clone();
        reader.set_onload(Some(&callback(move |_| {
            _ = self.0.try_update(|urls| urls.extend(read.result().ok().and_then(|url| url.as_string())))
        })));
        reader.read_as_data_url(file).map_err(|_| "could not be read")
    }

    pub fn clear(self) {
        self.0.try_set(Vec::new());
    }

    pub fn list(self) -> AnyView {
        let image = move |(index, url): (usize, String)| {
            view! {
                <div class="attached">
                    <input type="hidden" name="image" value=url.clone() />
                    <img src=url alt="Attached image" />
                    <button type="button" class="icon-button i-x" aria-label="Remove the image" on:click=move |_| drop(self.0.write().remove(index))></button>
                </div>
            }
        };
        view! { <div class="images">{move || self.0.get().into_iter().enumerate().map(image).collect_view()}</div> }
            .into_any()
    }
}
