// One view of a table: it keeps what is picked and shown, and tells Python of everything else.

const PATIENCE = 4000;
/** A second click on any other control would meet the position that the first click made. */
const REPEATABLE = ["go", "undo", "step", "pick", "pause", "sort"];
/** These change only what this view shows, so they never wait for Python. */
const INSTANT = ["sort", "sheet", "discards", "download"];

function render({ model, el }) {
  // Without that attribute, JupyterLab takes X for "cut this cell".
  const root = el.appendChild(h("div", { class: "rummy-table", tabindex: -1, "data-lm-suppress-shortcuts": "true" }));
  const state = { picked: [], cursor: 0, byRank: false, sheet: null, discards: false, waiting: null };
  const queue = [], holdHeight = heightHolder(root), reveal = revealer(root);
  let scene = model.get("scene"), stepTimer, lateTimer;

  const pickedCards = () => state.picked.map(id => id.slice(0, 2)).join(" ");
  const isTheirTurn = () => !scene.replay && !scene.over && !scene.mine;
  const isBusy = () => root.hasAttribute("aria-busy");

  function send(action, details) {
    root.setAttribute("aria-busy", "true");
    lateTimer ??= setTimeout(() => change({ waiting: "late" }), PATIENCE);
    try {
      model.send({ do: action, at: scene.at, cards: pickedCards(), ...details });
    } catch { // JupyterLab throws once the kernel is gone.
      clearTimeout(lateTimer);
      change({ waiting: "lost" });
    }
  }

  /** Input waits for Python's answer to the input before it, so that it meets the position it was meant for. */
  function inTurn(gesture) {
    if (isBusy() && !state.waiting) return queue.push(gesture);
    queue.length = 0; // While Python does not answer, impatient clicks must not pile up.
    gesture();
  }

  function draw(mover) {
    const places = cardPlaces(root), hadFocus = root.matches(":focus-within");
    patch(root, page(scene, state, model.get("rules")));
    root.dataset.serial = scene.serial;
    if (hadFocus && !root.matches(":focus-within")) root.focus({ preventScroll: true });
    holdHeight(root.querySelector(".rt-felt"), scene.deal);
    reveal();
    const source = card => root.querySelector(card.closest(".rt-seat") ? ".rt-draw" : `[data-seat="${mover}"]`);
    slideCards(root, places, mover != null && source);
  }

  function change(changes) {
    Object.assign(state, changes);
    draw();
  }

  /** The page sets the pace, so that Python is never kept busy with waiting. */
  function schedule() {
    clearTimeout(stepTimer);
    if (!isTheirTurn() || scene.fault || scene.paused) return;
    const { at } = scene;
    stepTimer = setTimeout(() => inTurn(() => at === scene.at && send("tick")), 1000 * model.get("pace"));
  }

  function receive() {
    const old = scene, hand = ({ deal, seats }) => [deal, ...seats[0].cards.map(faceOf)].join();
    scene = model.get("scene");
    lateTimer = clearTimeout(lateTimer);
    root.removeAttribute("aria-busy");
    if (hand(old) !== hand(scene) || scene.over) state.picked = [];
    if (scene.over && !old.over && !scene.replay) queue.length = 0;
    state.waiting = null;
    if (state.sliding === scene.step) state.sliding = null;
    draw(old.step < scene.step ? scene.last : null);
    if (old.at !== scene.at || old.paused !== scene.paused) schedule();
    if (old.at !== scene.at && scene.mine && state.picked.length) send("pick"); // Picked while the others moved.
    while (queue.length && !isBusy()) queue.shift()();
    if (scene.progress && !isBusy()) send("review");
  }

  /** What a control does, by its `data-do`. Any other control is sent to Python as it is. */
  const local = {
    pick(id) {
      const cursor = sortedHand(scene.seats[0].cards, state.byRank).findIndex(card => card.id === id);
      if (cursor < 0) return;
      change({ cursor, picked: state.picked.includes(id) ? state.picked.filter(other => other !== id) : [...state.picked, id] });
      send("pick");
    },
    clear() {
      change({ picked: [] });
      send("pick");
    },
    pile(verb) {
      const discards = verb === "take" && scene.verbs?.some(one => one.verb === "discard" && one.legal);
      send("verb", { what: discards && state.picked.length ? "discard" : verb });
    },
    meld: place => send("meld", { what: Number(place) }),
    go(where) {
      state.sliding = null;
      if (scene.replay) send("go", { step: destinations(scene)[where] ?? Number(where) });
    },
    sort: () => change({ byRank: !state.byRank }),
    sheet: name => change({ sheet: state.sheet === name ? null : name }),
    discards: () => change({ discards: !state.discards }),
    download() {
      const href = URL.createObjectURL(new Blob([scene.record], { type: "application/json" }));
      h("a", { href, download: scene.file }).click();
      setTimeout(() => URL.revokeObjectURL(href), 60000);
    },
  };

  const perform = ({ do: action, what }) => action in local ? local[action](what) : send(action, { what });
  const controlFor = key => root.querySelector(`[aria-keyshortcuts="${CSS.escape(key)}"]`);

  root.addEventListener("click", event => {
    const control = { ...event.target.closest("[data-do]")?.dataset };
    if (!control.do || (event.detail > 1 && !REPEATABLE.includes(control.do))) return;
    INSTANT.includes(control.do) ? perform(control) : inTurn(() => perform(control));
  });

  root.addEventListener("input", ({ target }) => {
    if (target.type !== "range") return;
    state.sliding = Number(target.value);
    if (!isBusy()) send("go", { step: state.sliding });
  });
  root.addEventListener("change", ({ target: { type, value, dataset: { place } } }) => inTurn(() => (
    type === "range" ? send("go", { step: Number(value) }) : send("seat", { what: value, place: Number(place) }))));

  function press(event) {
    const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
    const offset = { ArrowLeft: -1, ArrowRight: 1 }[key], control = controlFor(key);
    if (control || /^[a-z1-9]$/.test(key)) {
      // A key's control is looked up when its turn comes: F follows the hint that H is still fetching.
      const gesture = () => controlFor(key) && perform(controlFor(key).dataset);
      if (event.repeat && (isBusy() || !scene.replay)) return true;
      INSTANT.includes(control?.dataset.do) ? gesture() : inTurn(gesture);
    } else if (key === "Escape") {
      state.sheet ? change({ sheet: null }) : inTurn(local.clear);
    } else if (offset) {
      const row = event.target.closest(".rt-hand, .rt-melds") ?? root.querySelector(".rt-hand");
      const items = [...row.querySelectorAll("button")], place = items.indexOf(event.target);
      items.at(place < 0 ? 0 : (place + offset) % items.length)?.focus();
    } else return false;
    return true;
  }

  const isPlain = event => !(event.altKey || event.ctrlKey || event.metaKey || event.key === "Tab");

  root.addEventListener("keydown", event => {
    if (!isPlain(event)) return;
    event.stopPropagation();
    if (!event.target.matches("select") && press(event)) event.preventDefault();
  });

  /** A letter typed while pointing at the table is meant for it. JupyterLab would take D, D for "delete this cell". */
  function claimKey(event) {
    const [target] = event.composedPath(), isTyping = target.isContentEditable || target.matches("input, textarea, select");
    if (!root.matches(":hover:not(:focus-within)") || isTyping || !isPlain(event) || !/^[a-z]$/i.test(event.key)) return;
    root.focus({ preventScroll: true });
    event.stopPropagation();
    event.preventDefault();
    press(event);
  }

  addEventListener("keydown", claimKey, true);
  model.on("change:scene", receive);
  draw();
  schedule();
  return () => {
    removeEventListener("keydown", claimKey, true);
    model.off("change:scene", receive);
    [stepTimer, lateTimer].forEach(clearTimeout);
  };
}

export default { render };
