// xterm.js styles itself through <style> elements and style attributes, and has no option for a nonce.
// This gives its elements the page's nonce and sends its attributes through the CSSOM, which the policy allows.
{
  const { nonce } = document.querySelector("script[nonce]");
  const { createElement } = Document.prototype;
  const { setAttribute } = Element.prototype;
  document.createElement = function (tag, options) {
    const element = createElement.call(this, tag, options);
    if (tag === "style") element.nonce = nonce;
    return element;
  };
  HTMLSpanElement.prototype.setAttribute = function (name, value) {
    if (name === "style") this.style.cssText = value;
    else setAttribute.call(this, name, value);
  };
}
