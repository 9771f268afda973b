//! Small things that need the browser. None of them runs on the server.

use leptos::prelude::*;
use leptos::wasm_bindgen::prelude::*;
use web_sys::{Element, Event, HtmlElement, KeyboardEvent, Storage, WebSocket};

/// The key belongs to an input method. Safari ends the composition first, and marks the key with 229 instead.
pub fn is_composing(event: &KeyboardEvent) -> bool {
    event.is_composing() || event.key_code() == 229
}

pub fn is_command(event: &KeyboardEvent) -> bool {
    event.ctrl_key() || event.meta_key()
}

/// The event's target, or its nearest ancestor, that matches.
pub fn closest(event: &Event, selector: &str) -> Option<Element> {
    event.target()?.dyn_into::<Element>().ok()?.closest(selector).ok()?
}

pub fn find(within: &Element, selector: &str) -> Option<HtmlElement> {
    within.query_selector(selector).ok()??.dyn_into().ok()
}

pub fn find_in_page(selector: &str) -> Option<HtmlElement> {
    find(&document().document_element()?, selector)
}

pub fn focus(element: &HtmlElement) {
    drop(element.focus());
}

/// Listens for as long as the component lives.
pub fn on_window<E: leptos::ev::EventDescriptor + 'static>(event: E, handler: impl Fn(E::EventType) + 'static)
where
    E::EventType: JsCast,
{
    if cfg!(target_arch = "wasm32") {
        let listener = window_event_listener(event, handler);
        on_cleanup(move || listener.remove());
    }
}

/// A JavaScript function that the garbage collector frees.
pub fn callback(handler: impl FnMut(JsValue) + 'static) -> js_sys::Function {
    Closure::<dyn FnMut(JsValue)>::new(handler).into_js_value().unchecked_into()
}

pub fn property(object: &JsValue, name: &str) -> JsValue {
    js_sys::Reflect::get(object, &name.into()).unwrap_or_default()
}

pub fn object(json: &str) -> JsValue {
    js_sys::JSON::parse(json).unwrap_or_default()
}

pub fn on_resize(element: &Element, mut handler: impl FnMut() + 'static) {
    if let Ok(observer) = web_sys::ResizeObserver::new(&callback(move |_| handler())) {
        observer.observe(element);
    }
}

/// A frame may be refused storage. Then nothing is remembered.
fn storage() -> Option<Storage> {
    window().local_storage().ok()?
}

pub fn recall(key: &str) -> Option<String> {
    storage()?.get_item(key).ok()?
}

/// An empty value is forgotten.
pub fn remember(key: &str, value: &str) {
    drop(
        storage().map(|storage| if value.is_empty() { storage.remove_item(key) } else { storage.set_item(key, value) }),
    );
}

pub fn socket(path: &str) -> Option<WebSocket> {
    WebSocket::new(&format!("{}{path}", window().location().origin().ok()?.replacen("http", "ws", 1))).ok()
}

/// Through the selection, since the clipboard's own API needs a secure context.
pub fn copy(element: &Element) {
    if let Ok(Some(selection)) = window().get_selection() {
        drop(selection.select_all_children(element));
        drop(document().unchecked_into::<web_sys::HtmlDocument>().exec_command("copy"));
        drop(selection.remove_all_ranges());
    }
}

/// Loads a script or a stylesheet, and says whether that worked.
pub async fn load(url: &str) -> bool {
    let is_style = url.ends_with(".css");
    let Ok(element) = document().create_element(if is_style { "link" } else { "script" }) else { return false };
    let element: HtmlElement = element.unchecked_into();
    let loaded = js_sys::Promise::new(&mut |resolve, reject| {
        element.set_onload(Some(&resolve));
        element.set_onerror(Some(&reject));
    });
    drop(element.set_attribute("rel", "stylesheet"));
    drop(element.set_attribute(if is_style { "href" } else { "src" }, url));
    // Before the app's own stylesheet, which has the last word.
    drop(document().head().map(|head| head.prepend_with_node_1(&element)));
    wasm_bindgen_futures::JsFuture::from(loaded).await.is_ok()
}
