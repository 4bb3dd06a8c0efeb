// One view of a table: it keeps what is picked and shown, and tells Python of everything else.

const PATIENCE = 4000;

function render({ model, el }) {
  // Without that attribute, JupyterLab takes X for "cut this cell".
  const root = el.appendChild(h("div", { class: "rummy-table", tabindex: -1, "data-lm-suppress-shortcuts": "true" }));
  const state = { picked: [], cursor: 0, byRank: false, rules: false, discards: false, paused: false };
  let scene = model.get("scene"), stepTimer, lateTimer;

  const pickedCards = () => state.picked.map(id => id.slice(0, 2)).join(" ");
  const isTheirTurn = () => !scene.replay && !scene.over && !scene.mine;

  function send(action, details) {
    model.send({ do: action, at: scene.at, cards: pickedCards(), ...details });
    root.setAttribute("aria-busy", "true");
    lateTimer ??= setTimeout(() => change({ late: true }), PATIENCE);
  }

  function draw(mover) {
    const places = cardPlaces(root), hadFocus = root.matches(":focus-within");
    patch(root, page(scene, state, model.get("rules")));
    root.dataset.serial = scene.serial;
    if (hadFocus && !root.matches(":focus-within")) root.focus({ preventScroll: true });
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
    if (!isTheirTurn() || scene.fault) state.hurry = false;
    else if (state.hurry) send("skip");
    else if (!state.paused) stepTimer = setTimeout(() => send("step"), 1000 * model.get("pace"));
  }

  function receive() {
    const old = scene, hand = ({ deal, seats }) => [deal, ...seats[0].cards.map(faceOf)].join();
    scene = model.get("scene");
    lateTimer = clearTimeout(lateTimer);
    root.removeAttribute("aria-busy");
    if (hand(old) !== hand(scene) || scene.over) state.picked = [];
    state.late = false;
    if (state.sliding === scene.step) state.sliding = null;
    draw(old.step < scene.step ? scene.last : null);
    if (old.at === scene.at) return;
    if (scene.mine && state.picked.length) send("pick"); // They were picked while the others moved.
    schedule();
  }

  const local = {
    pick(id, node) {
      const picked = state.picked.includes(id) ? state.picked.filter(other => other !== id) : [...state.picked, id];
      change({ picked, cursor: [...node.parentNode.children].indexOf(node) });
      send("pick");
    },
    clear() {
      change({ picked: [] });
      send("pick");
    },
    verb(verb, node) {
      const discards = node.matches(".rt-take") && scene.verbs.some(one => one.verb === "discard" && one.legal);
      send("verb", { what: discards && state.picked.length ? "discard" : verb });
    },
    meld: place => send("meld", { what: Number(place) }),
    go(step) {
      state.sliding = null;
      send("go", { step: Number(step) });
    },
    sort: () => change({ byRank: !state.byRank }),
    rules: () => change({ rules: !state.rules }),
    discards: () => change({ discards: !state.discards }),
    pause() {
      change({ paused: !state.paused });
      schedule();
    },
    hurry() {
      state.hurry = true;
      schedule();
    },
    save() {
      const href = URL.createObjectURL(new Blob([scene.record], { type: "application/json" }));
      h("a", { href, download: scene.file }).click();
      setTimeout(() => URL.revokeObjectURL(href), 60000);
    },
  };

  root.addEventListener("click", event => {
    const node = event.target.closest("[data-do]");
    if (!node) return;
    const { do: action, what } = node.dataset;
    // The second half of a double click would meet the position that the first half made.
    if (event.detail > 1 && action !== "go") return;
    action in local ? local[action](what, node) : send(action, { what });
  });

  root.addEventListener("input", ({ target }) => {
    state.sliding = Number(target.value);
    if (!root.hasAttribute("aria-busy")) send("go", { step: state.sliding });
  });
  root.addEventListener("change", ({ target }) => send("go", { step: Number(target.value) }));

  root.addEventListener("keydown", event => {
    if (event.altKey || event.ctrlKey || event.metaKey || event.key === "Tab") return;
    event.stopPropagation();
    const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
    const shortcut = root.querySelector(`[aria-keyshortcuts="${CSS.escape(key)}"]`);
    const offset = { ArrowLeft: -1, ArrowRight: 1 }[key];
    if (shortcut) {
      if (!event.repeat || scene.replay) shortcut.click();
    } else if (key === "Escape") {
      local.clear();
    } else if (offset) {
      const row = event.target.closest(".rt-hand, .rt-melds") ?? root.querySelector(".rt-hand");
      const items = [...row.querySelectorAll("button")], place = items.indexOf(event.target);
      items.at(place < 0 ? 0 : (place + offset) % items.length)?.focus();
    } else return;
    event.preventDefault();
  });

  model.on("change:scene", receive);
  draw();
  schedule();
  return () => {
    model.off("change:scene", receive);
    [stepTimer, lateTimer].forEach(clearTimeout);
  };
}

export default { render };
