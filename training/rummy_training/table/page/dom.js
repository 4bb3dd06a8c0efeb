// Building and updating elements. widget.py joins the scripts of this folder into one module.

/** An element. Children that are strings become text, never markup. */
function h(tag, attributes, ...children) {
  const node = ["svg", "polyline", "polygon", "line"].includes(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    const text = name === "class" ? [value].flat().filter(Boolean).join(" ") : value;
    if (value !== false && value != null) node.setAttribute(name, value === true ? "" : text);
  }
  node.append(...children.flat(Infinity).filter(child => child || child === 0));
  return node;
}

/**
 * Give `node` the children of `wanted`. Elements stay, so the focus and a click under way survive,
 * but a control never passes them on to one that does something else.
 */
function patch(node, wanted) {
  const children = [...wanted.childNodes];
  while (node.childNodes.length > children.length) node.lastChild.remove();
  children.forEach((child, place) => {
    const old = node.childNodes[place];
    if (!old) return node.append(child);
    if (old.nodeName !== child.nodeName || old.dataset?.do !== child.dataset?.do) return old.replaceWith(child);
    if (old.nodeType === Node.TEXT_NODE) return old.data !== child.data && (old.data = child.data);
    for (const name of old.getAttributeNames()) if (!child.hasAttribute(name)) old.removeAttribute(name);
    for (const { name, value } of child.attributes) {
      if (old.getAttribute(name) !== value) old.setAttribute(name, value);
    }
    const { value } = child;
    patch(old, child);
    if (old.matches("input, select") && old.value !== value) old.value = value;
  });
}

/** A function that keeps an element from shrinking, so that the buttons below it stay where they are. */
function heightHolder(root) {
  let held;
  return (node, occasion) => {
    const now = [occasion, root.offsetWidth].join();
    if (held !== now) root.style.removeProperty("--held");
    root.style.setProperty("--held", `${node.offsetHeight}px`);
    held = now;
  };
}

/** A function that scrolls each element with a new `data-reveal` into view, if the person is using this table. */
function revealer(root) {
  let known = [];
  return () => {
    const nodes = [...root.querySelectorAll("[data-reveal]")], { top, bottom } = root.getBoundingClientRect();
    if (root.matches(":focus-within") && bottom > 0 && top < innerHeight) {
      for (const node of nodes) known.includes(node.dataset.reveal) || node.scrollIntoView({ block: "nearest" });
    }
    known = nodes.map(node => node.dataset.reveal);
  };
}

/** Where an element's middle lies within `root`, whatever is being animated. */
function middleOf(node, root) {
  let x = node.offsetWidth / 2, y = node.offsetHeight / 2;
  for (; node && node !== root; node = node.offsetParent) [x, y] = [x + node.offsetLeft, y + node.offsetTop];
  return { x, y };
}

function cardPlaces(root) {
  return [...root.querySelectorAll(".rt-card[data-face]")].map(node => (
    { node, face: node.dataset.face, ...middleOf(node, root) }));
}

/** Slide each card from where its like lay `before`, the nearest first, or else from `source`. */
function slideCards(root, before, source) {
  if (matchMedia("(prefers-reduced-motion: reduce)").matches) return;
  const now = new Set(cardPlaces(root)), left = new Set(before);
  const apart = ([a, b]) => Math.hypot(a.x - b.x, a.y - b.y);
  const slide = (to, from) => apart([to, from]) > 2 && to.node.animate(
    { translate: [`${from.x - to.x}px ${from.y - to.y}px`, "0 0"] },
    { duration: 380, easing: "cubic-bezier(.2, .7, .2, 1)" });
  const pairs = [...now].flatMap(to => before.filter(from => from.face === to.face).map(from => [to, from]));
  for (const [to, from] of pairs.sort((a, b) => apart(a) - apart(b))) {
    if (now.has(to) && left.delete(from) && now.delete(to)) slide(to, from);
  }
  for (const to of now) {
    if (source && to.node.classList.contains("rt-fresh")) slide(to, middleOf(source(to.node), root));
  }
}
