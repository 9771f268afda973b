// Runs before the WASM has loaded, and does the little that cannot wait for it.

// The page opens where the app will keep it.
const scroller = document.querySelector(".conversation");
const focus = document.querySelector(".row.focus");
if (focus) focus.scrollIntoView({ block: "center" });
else if (scroller) scroller.scrollTop = scroller.scrollHeight;

// Enter sends from the first frame on. Once the app is there, it has taken the key by now.
addEventListener("keydown", (key) => {
  const sends = key.key === "Enter" && !key.shiftKey && !key.isComposing && key.keyCode !== 229 && !key.defaultPrevented;
  if (sends && key.target.matches(".composer textarea") && key.target.value.trim()) {
    key.preventDefault();
    key.target.form.querySelector(key.altKey ? "[value=queue]" : ".send").click();
  }
});
