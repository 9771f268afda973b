//! xterm.js, and its socket to a terminal on the server. A screen outlives the panel, with its scrollback.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;

use belay_model::{Problem, TerminalSize};
use js_sys::{Function, Uint8Array};
use leptos::prelude::*;
use wasm_bindgen::prelude::*;
use web_sys::{Element, WebSocket};

use super::{Control, PATH};
use crate::browser::{callback, load, object, on_resize, property, socket};
use crate::frame::Frame;

const OPTIONS: &str = r##"{"fontSize": 12.5, "fontFamily": "ui-monospace, 'SF Mono', Menlo, Consolas, 'DejaVu Sans Mono', monospace",
    "scrollback": 5000, "theme": {"background": "#171513", "foreground": "#e7e3de"}}"##;

#[wasm_bindgen]
extern "C" {
    #[derive(Clone)]
    type Terminal;
    #[wasm_bindgen(constructor)]
    fn new(options: &JsValue) -> Terminal;
    #[wasm_bindgen(method)]
    fn open(this: &Terminal, within: &Element);
    #[wasm_bindgen(method)]
    fn write(this: &Terminal, bytes: &Uint8Array, drawn: &Function);
    #[wasm_bindgen(method, js_name = onData)]
    fn on_keys(this: &Terminal, handler: &Function);
    #[wasm_bindgen(method, js_name = loadAddon)]
    fn add(this: &Terminal, addon: &Fit);
    #[wasm_bindgen(method, getter)]
    fn rows(this: &Terminal) -> u16;
    #[wasm_bindgen(method, getter)]
    fn cols(this: &Terminal) -> u16;
    #[wasm_bindgen(method)]
    fn focus(this: &Terminal);
    #[wasm_bindgen(method)]
    fn dispose(this: &Terminal);

    #[wasm_bindgen(js_namespace = ["window", "FitAddon"], js_name = FitAddon)]
    type Fit;
    #[wasm_bindgen(constructor, js_namespace = ["window", "FitAddon"], js_class = FitAddon)]
    fn new() -> Fit;
    #[wasm_bindgen(method, js_class = FitAddon)]
    fn fit(this: &Fit);
}

struct Screen {
    element: Element,
    terminal: Terminal,
    fit: Fit,
    socket: WebSocket,
    on_close: RefCell<Rc<dyn Fn()>>,
}

thread_local! {
    static LOADED: Cell<bool> = const { Cell::new(false) };
    static SCREENS: RefCell<HashMap<String, Rc<Screen>>> = RefCell::default();
}

/// Puts a terminal's screen into `host`. `on_close` is called if it ends or the connection is lost.
pub fn show(frame: Frame, host: Element, id: String, on_close: impl Fn() + 'static) {
    frame.attempt(async move {
        let failure = || Problem::unavailable("the terminal did not load", "reload the page");
        for asset in ["terminal-styles.js", "terminal.css", "terminal.js"].into_iter().filter(|_| !LOADED.get()) {
            load(&frame.asset(asset)).await.then_some(()).ok_or_else(failure)?;
        }
        LOADED.set(true);
        let known = SCREENS.with_borrow(|screens| screens.get(&id).cloned());
        let screen = known.or_else(|| Screen::attach(&host, id)).ok_or_else(failure)?;
        screen.on_close.replace(Rc::new(on_close));
        host.replace_children_with_node_1(&screen.element);
        screen.terminal.focus();
        Ok(())
    });
}

impl Screen {
    fn attach(host: &Element, id: String) -> Option<Rc<Self>> {
        let (element, terminal, fit) =
            (document().create_element("div").ok()?, Terminal::new(&object(OPTIONS)), Fit::new());
        host.replace_children_with_node_1(&element);
        terminal.add(&fit);
        terminal.open(&element);
        fit.fit();
        let socket = socket(&format!("{PATH}/{id}?rows={}&cols={}", terminal.rows(), terminal.cols()))?;
        socket.set_binary_type(web_sys::BinaryType::Arraybuffer);
        let screen = Rc::new(Self { element, terminal, fit, socket, on_close: RefCell::new(Rc::new(|| ())) });
        SCREENS.with_borrow_mut(|screens| screens.insert(id.clone(), screen.clone()));

        let on = |handler: fn(Rc<Self>, JsValue)| {
            let screen = Rc::downgrade(&screen);
            callback(move |event| _ = screen.upgrade().map(|screen| handler(screen, event)))
        };
        screen.socket.set_onmessage(Some(&on(Self::draw)));
        screen.socket.set_onopen(Some(&on(|screen, _| screen.resize())));
        screen.socket.set_onclose(Some(&callback(move |_| Self::close(&id))));
        screen.terminal.on_keys(&on(|screen, keys| {
            drop(screen.socket.send_with_u8_array(keys.as_string().unwrap_or_default().as_bytes()))
        }));
        let resized = Rc::downgrade(&screen);
        on_resize(&screen.element, move || _ = resized.upgrade().map(|screen| screen.resize()));
        Some(screen)
    }

    /// The server sends only so much more than has been drawn.
    fn draw(self: Rc<Self>, message: JsValue) {
        let (bytes, screen) = (Uint8Array::new(&property(&message, "data")), self.clone());
        let length = bytes.length() as usize;
        self.terminal
            .write(&bytes, Closure::once_into_js(move || screen.tell(&Control::Drawn(length))).unchecked_ref());
    }

    fn resize(&self) {
        if self.element.client_height() > 0 {
            self.fit.fit();
            self.tell(&Control::Resize(TerminalSize { rows: self.terminal.rows(), cols: self.terminal.cols() }));
        }
    }

    fn tell(&self, control: &Control) {
        if self.socket.ready_state() == WebSocket::OPEN {
            drop(self.socket.send_with_str(&serde_json::to_string(control).unwrap_or_default()));
        }
    }

    fn close(id: &str) {
        if let Some(screen) = SCREENS.with_borrow_mut(|screens| screens.remove(id)) {
            screen.terminal.dispose();
            let on_close = screen.on_close.borrow().clone();
            on_close();
        }
    }
}
