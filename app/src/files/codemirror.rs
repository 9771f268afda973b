//! The parts of CodeMirror 5 that codemirror-rs does not bind, and the page's one editor.

use std::cell::RefCell;

use codemirror_sys::{Doc, Editor};
use leptos::prelude::*;
use wasm_bindgen::prelude::*;
use web_sys::Element;

use crate::browser::{load, object, property};
use crate::frame::Frame;

const OPTIONS: &str = r#"{"lineNumbers": true, "matchBrackets": true, "styleActiveLine": true, "indentUnit": 4, "screenReaderLabel": "Editor",
    "extraKeys": {"Ctrl-F": "findPersistent", "Cmd-F": "findPersistent"}}"#;

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(extends = Doc, js_namespace = CodeMirror, js_name = Doc)]
    pub type Buffer;
    #[wasm_bindgen(constructor, js_namespace = CodeMirror, js_class = Doc)]
    fn new(text: &str, mode: &JsValue, first_line: u32, line_end: &str) -> Buffer;
    #[wasm_bindgen(method, js_class = Doc, js_name = on)]
    pub fn listen(this: &Buffer, event: &str, handler: &js_sys::Function);
    #[wasm_bindgen(method, js_class = Doc, js_name = changeGeneration)]
    pub fn generation(this: &Buffer, close_event: bool) -> u32;
    #[wasm_bindgen(method, js_class = Doc, js_name = isClean)]
    pub fn is_at(this: &Buffer, generation: u32) -> bool;
    #[wasm_bindgen(method, js_class = Doc, js_name = getCursor)]
    fn cursor(this: &Buffer) -> JsValue;
    #[wasm_bindgen(method, js_class = Doc, js_name = setCursor)]
    fn set_cursor(this: &Buffer, place: &JsValue);

    #[wasm_bindgen(extends = Editor)]
    pub type View;
    #[wasm_bindgen(js_name = CodeMirror)]
    fn create(place: &Element, options: &JsValue) -> View;
    #[wasm_bindgen(method, js_name = getWrapperElement)]
    fn element(this: &View) -> Element;
    #[wasm_bindgen(method, js_name = swapDoc)]
    fn swap(this: &View, buffer: &Buffer);
    #[wasm_bindgen(method, js_name = setOption)]
    fn set_option(this: &View, name: &str, value: &JsValue);
    #[wasm_bindgen(method, js_name = scrollIntoView)]
    fn reveal(this: &View, place: &JsValue, margin: u32);
    #[wasm_bindgen(method)]
    pub fn refresh(this: &View);
    #[wasm_bindgen(method)]
    fn focus(this: &View);

    #[wasm_bindgen(js_namespace = CodeMirror, js_name = findModeByFileName)]
    fn language_of(name: &str) -> JsValue;
    #[wasm_bindgen(js_namespace = CodeMirror, js_name = autoLoadMode)]
    fn load_mode(view: &View, mode: &JsValue);
}

// Not derived, since the types that they extend cannot be cloned.
impl Clone for Buffer {
    fn clone(&self) -> Self {
        JsValue::from(self).unchecked_into()
    }
}

impl Clone for View {
    fn clone(&self) -> Self {
        JsValue::from(self).unchecked_into()
    }
}

thread_local! {
    static VIEW: RefCell<Option<View>> = const { RefCell::new(None) };
}

/// Loads CodeMirror on first use. `None` if that fails.
pub async fn view(frame: Frame) -> Option<View> {
    if VIEW.with_borrow(Option::is_none) {
        let (script, style) = (frame.asset("editor.js"), frame.asset("editor.css"));
        (futures::future::join(load(&script), load(&style)).await == (true, true)).then_some(())?;
        js_sys::Reflect::set(&property(&window(), "CodeMirror"), &"modeURL".into(), &frame.asset("mode-%N.js").into())
            .ok()?;
    }
    let holder = document().create_element("div").ok()?;
    Some(VIEW.with_borrow_mut(|view| view.get_or_insert_with(|| create(&holder, &object(OPTIONS))).clone()))
}

impl Buffer {
    /// Only `\n` ends a line here, so a lone `\r` survives. The server puts each line's own end back.
    pub fn of(path: &str, text: &str) -> Self {
        Self::new(&text.replace("\r\n", "\n"), &property(&language_of(belay_model::base_name(path)), "mime"), 0, "\n")
    }

    pub fn text(&self) -> String {
        self.get_value().as_string().unwrap_or_default()
    }

    pub fn replace(&self, text: &str) {
        let cursor = self.cursor();
        self.set_value(&text.replace("\r\n", "\n").into());
        self.set_cursor(&cursor);
    }
}

impl View {
    /// `line` counts from 1.
    pub fn show(&self, within: &Element, path: &str, buffer: &Buffer, line: Option<u32>) {
        drop(within.append_child(&self.element()));
        if JsValue::from(self.get_doc()) != JsValue::from(buffer) {
            self.swap(buffer);
        }
        self.set_option("indentWithTabs", &buffer.text().contains("\n\t").into());
        let mode = property(&language_of(belay_model::base_name(path)), "mode");
        if mode.as_string().is_some_and(|mode| mode != "null") {
            load_mode(self, &mode);
        }
        self.refresh();
        if let Some(line) = line {
            buffer.set_cursor(&line.saturating_sub(1).into());
            self.reveal(&buffer.cursor(), 120);
        }
        self.focus();
    }
}
