// Runs before the WASM has loaded, so that the page opens where the app will keep it.
const scroller = document.querySelector(".conversation");
const focus = document.querySelector(".row.focus");
if (focus) focus.scrollIntoView({ block: "center" });
else if (scroller) scroller.scrollTop = scroller.scrollHeight;
