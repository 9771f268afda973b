//! The tab's end of the socket. It reconnects, and takes the run up from the last row that it saw.

use std::cell::RefCell;
use std::rc::Rc;
use std::time::Duration;

use belay_model::{RunId, Seq};
use leptos::prelude::*;
use leptos::wasm_bindgen::JsCast;
use web_sys::WebSocket;

use super::{EARLY_SOCKET, Follow, PATH, Push, RunPush};
use crate::browser::{callback, property, socket};
use crate::frame::Frame;

const RETRY: Duration = Duration::from_secs(1);

struct Following {
    run: RunId,
    rev: Seq,
    on_push: Rc<dyn Fn(RunPush)>,
}

thread_local! {
    static SOCKET: RefCell<Option<WebSocket>> = const { RefCell::new(None) };
    static FOLLOWING: RefCell<Option<Following>> = const { RefCell::new(None) };
}

pub fn connect(frame: Frame) {
    let early = property(&window(), EARLY_SOCKET).dyn_into::<WebSocket>().ok();
    let early = early.filter(|socket| socket.ready_state() <= WebSocket::OPEN);
    let Some(socket) = early.or_else(|| socket(PATH)) else { return };
    let on_open = move || {
        frame.connected.set(Some(true));
        frame.forget_problem();
        announce();
    };
    socket.set_onopen(Some(&callback(move |_| on_open())));
    socket.set_onmessage(Some(&callback(move |event| {
        match serde_json::from_str(&property(&event, "data").as_string().unwrap_or_default()) {
            Ok(Push::Overview(overview)) => frame.overview.set(overview),
            Ok(Push::Run(run, push)) => receive(&run, *push),
            Err(_) => frame.outdated.set(true),
        }
    })));
    socket.set_onclose(Some(&callback(move |_| {
        frame.connected.set(Some(false));
        set_timeout(move || connect(frame), RETRY);
    })));
    SOCKET.set(Some(socket.clone()));
    if socket.ready_state() == WebSocket::OPEN {
        on_open();
    }
}

pub fn follow(run: RunId, rev: Seq, on_push: impl Fn(RunPush) + 'static) {
    FOLLOWING.set(Some(Following { run, rev, on_push: Rc::new(on_push) }));
    announce();
}

/// For a page of rows that was read at `rev`: has whatever was pushed since then pushed again.
pub fn follow_again(rev: Seq) {
    let went_back =
        FOLLOWING.with_borrow_mut(|following| following.as_mut().filter(|it| it.rev > rev).map(|it| it.rev = rev));
    if went_back.is_some() {
        announce();
    }
}

pub fn unfollow(run: &RunId) {
    if FOLLOWING.with_borrow_mut(|following| following.take_if(|it| it.run == *run)).is_some() {
        announce();
    }
}

fn receive(run: &RunId, push: RunPush) {
    let on_push = FOLLOWING.with_borrow_mut(|following| {
        let following = following.as_mut().filter(|it| it.run == *run)?;
        following.rev = push.rows.last().map_or(following.rev, |row| row.rev);
        Some(following.on_push.clone())
    });
    if let Some(on_push) = on_push {
        on_push(push);
    }
}

fn announce() {
    let follow = Follow(FOLLOWING.with_borrow(|following| following.as_ref().map(|it| (it.run.clone(), it.rev))));
    if let (Some(socket), Ok(message)) = (SOCKET.with_borrow(Clone::clone), serde_json::to_string(&follow))
        && socket.ready_state() == WebSocket::OPEN
    {
        drop(socket.send_with_str(&message));
    }
}
