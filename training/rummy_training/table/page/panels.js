// All around the felt: the heading, the buttons, and the panels that open below them.

const VERBS = {
  draw: ["Draw", "d"], take: ["Take", "t"], meld: ["Meld", "m"], add: ["Add", "a"], swap: ["Swap", "s"],
  play: ["Lay", "l"], discard: ["Discard", "x"], end: ["End turn", "e"],
};
const TURN_ORDER = Object.keys(VERBS);

/** A button stays clickable when it is `off`, so that it can say why. */
function button(label, action, { what, key, off, ready, pressed, extra } = {}) {
  return h("button", {
    class: ["rt-button", off && "rt-off", ready && "rt-ready"], "data-do": action, "data-what": what,
    "aria-keyshortcuts": key, title: key?.length > 1 && key, "aria-pressed": pressed == null ? null : String(pressed),
  }, label, key?.length === 1 && h("kbd", { "aria-hidden": "true" }, key), extra);
}

const bar = (...groups) => h("div", { class: "rt-bar" }, groups.map(group => h("div", { class: "rt-row" }, group)));
const panel = (name, title, ...parts) => h("section", { class: `rt-panel rt-${name}` }, h("h4", {}, title), parts);
const dot = agent => h("span", { class: `rt-dot rt-agent${agent}` });

function heading(scene, state) {
  const title = [h("b", {}, scene.title), h("span", { class: "rt-dim" },
    [scene.deal && `deal ${scene.deal}`, scene.over ? "over" : `turn ${scene.turn}`].filter(Boolean).join(" · "))];
  return bar(title, [
    button(state.byRank ? "Sort by suit" : "Sort by rank", "sort", { key: "o" }),
    !scene.replay && [
      button("Look inside", "look", { key: "i", pressed: scene.looking }),
      button("Rules", "rules", { key: "r", pressed: state.rules })],
    scene.returns && button("Back to the table", "return")]);
}

/** What to do next, or why a click was refused. */
function statusLine(scene, state) {
  const line = (kind, ...parts) => h("div", { class: ["rt-status", kind], role: "status" }, parts);
  const movers = scene.seats.filter(seat => seat.active), names = h("b", {}, movers.map(seat => seat.name).join(" and "));
  if (state.late) return line("", "Waiting for Python: an agent compiles on first use. After a restart of the kernel, run the cell again.");
  if (scene.fault) return line("rt-refused", scene.fault, ". The message might name its cards; ", h("code", {}, "raise table.error"), " shows it.");
  if (scene.notice) return line("rt-refused", prose(scene.notice.replace(/^(cannot|first|it|the|a) /, word => word[0].toUpperCase() + word.slice(1))));
  if (scene.over) return movers.length ? line("", "Won by ", names, ".") : line("", "Stopped without a winner.");
  if (scene.replay) return line("", names, " to move", scene.inside?.played && [", and goes on with ", prose(scene.inside.played)], ".");
  if (!scene.mine) return line("", names, movers[0].moves.length && scene.last === movers[0].seat ? [": ", prose(movers[0].moves.join(", "))] : " to move.");
  return line("", h("b", {}, "Your turn. "), nextStep(scene), " ", h("span", { class: "rt-dim" }, prose(scene.mine.remarks.join(". "))));
}

function nextStep({ mine, verbs, loose, picked }) {
  if (mine.choices.length) return "Which meld do you want to make?";
  if (mine.targets.length) return "A marked meld can take what you have picked.";
  if (loose.length) return "The framed cards need more from your hand: lay marked cards, or undo.";
  const can = verb => verbs.some(one => one.verb === verb && one.legal);
  const steps = [
    mine.usable.length && (picked ? "lay cards" : "pick marked cards to lay"), can("draw") && "draw from the stock",
    can("take") && "take the top discard", can("discard") && (picked ? "discard one" : "pick a card to discard"),
    can("end") && "end the turn"].filter(Boolean).join(", or ");
  return steps && `${steps[0].toUpperCase()}${steps.slice(1)}.`;
}

function controls(scene, state) {
  if (scene.replay) return replayControls(scene, state);
  if (scene.over) {
    return bar([button("Next deal", "deal", { key: "n", ready: true }), button("Replay", "review"), button("Save the record", "save")]);
  }
  if (scene.mine?.choices.length) {
    return bar(scene.mine.choices.map((meld, place) => (
      button(h("span", {}, prose(meld)), "choose", { what: meld, key: place < 9 && String(place + 1) }))),
    [button("Cancel", "clear")]);
  }
  const order = ({ verb }) => TURN_ORDER.includes(verb) ? TURN_ORDER.indexOf(verb) : TURN_ORDER.length;
  const moves = [...scene.verbs].sort((a, b) => order(a) - order(b)).map(({ verb, cards, legal, ready }) => {
    const [label, key] = VERBS[verb] ?? [verb], hasPile = verb === "draw" || verb === "take";
    return button(label, "verb", { what: verb, key, off: !legal, ready, extra: !cards && !hasPile && legal && badges(scene.inside, verb) });
  });
  if (scene.mine) {
    return bar(moves, [button("Undo", "undo", { key: "u", off: !scene.mine.undo }), button("Hint", "hint", { key: "h" })]);
  }
  return bar(moves, scene.fault ? [button("Try again", "step"), button("Move at random", "random")] : [
    button("Pause", "pause", { key: "p", pressed: state.paused }),
    state.paused ? button("Next move", "step", { key: "k" }) : button("Skip", "hurry", { key: "k" })]);
}

function replayControls({ step, replay: { steps, turns } }, state) {
  const go = (label, to, key) => button(label, "go", { what: to, key, off: to === step });
  return bar([
    go("Start", 0, "Home"), go("« Turn", turns.findLast(start => start < step) ?? 0, "ArrowUp"),
    go("‹ Step", Math.max(step - 1, 0), "ArrowLeft"), go("Step ›", Math.min(step + 1, steps), "ArrowRight"),
    go("Turn »", turns.find(start => start > step) ?? steps, "ArrowDown"), go("End", steps, "End"),
  ], [
    h("input", { type: "range", min: 0, max: steps, value: state.sliding ?? step, "aria-label": "Actions played" }),
    h("span", { class: "rt-count rt-dim" }, `${step} / ${steps}`)]);
}

function hintPanel({ hint, adviser }) {
  return panel("hint", ["What ", adviser, " would do"],
    h("ol", {}, hint.map(({ move, reason }) => h("li", {}, h("b", {}, prose(move)), reason && [": ", prose(reason)]))),
    button("Do that", "follow", { key: "f" }));
}

function insidePanel({ agents, moves, played }) {
  const meter = (chance, agent) => h("td", {}, h("span", { class: "rt-meter" },
    h("span", { class: `rt-agent${agent}`, style: `width: ${100 * chance}%` })), percent(chance));
  return panel("inside", agents.length > 1 ? "This position: where they differ most" : "This position: the likeliest moves",
    h("table", {},
      h("tr", {}, h("td", {}), agents.map(({ name }, agent) => h("th", {}, dot(agent), name))),
      moves.map(([move, chances]) => h("tr", {},
        h("th", {}, prose(move), move === played && h("span", { class: "rt-dim" }, " (played)")), chances.map(meter))),
      h("tr", { class: "rt-value" }, h("th", { title: "The reward that the agent expects" }, "value"),
        agents.map(({ value }) => h("td", {}, value == null ? h("span", { class: "rt-dim" }, "has none") : signed(value))))));
}

function valuePanel({ step, replay: { values, steps, followed, agents } }) {
  const all = values.flatMap(row => row.slice(1)).filter(value => value != null);
  if (all.length < 2) return null;
  const top = Math.max(0, ...all), bottom = Math.min(0, ...all);
  const x = at => 100 * at / steps, y = value => 2 + 96 * (top - value) / (top - bottom || 1);
  const valued = agents.map((name, agent) => ({ name, agent })).filter(({ agent }) => values[0][agent + 1] != null);
  return panel("values", ["The reward expected for ", followed, ", move by move"],
    h("div", { class: "rt-chart" },
      h("div", { class: "rt-dim" }, h("span", {}, signed(top)), h("span", {}, signed(bottom))),
      h("svg", { viewBox: "0 0 100 100", preserveAspectRatio: "none", role: "img", "aria-label": "Values in the course of the game" },
        h("line", { x1: 0, x2: 100, y1: y(0), y2: y(0) }), h("line", { class: "rt-now", x1: x(step), x2: x(step), y1: 0, y2: 100 }),
        valued.map(({ agent }) => h("polyline", {
          class: `rt-agent${agent}`, points: values.map(row => `${x(row[0])},${y(row[agent + 1])}`).join(" ") })))),
    h("div", {}, valued.map(({ name, agent }) => [dot(agent), name, " "])));
}

function widestPanel({ step, replay: { widest, agents } }) {
  return panel("widest", "The whole game: where they differ most",
    widest.length === 0 && "They would make the same moves throughout.",
    widest.map(one => h("button", { "data-do": "go", "data-what": one.step, "aria-current": one.step === step && "step" },
      h("span", { class: "rt-dim" }, `turn ${one.turn}, `, one.name),
      one.moves.map((move, agent) => h("span", { title: agents[agent] }, dot(agent), prose(move))),
      h("span", { class: "rt-dim", title: "The share of probability on which they differ" }, percent(one.difference)))));
}

function resultsPanel({ results, deal }) {
  return panel("results", "Scores", h("table", {},
    h("tr", { class: "rt-dim" }, h("td", {}), h("td", {}, "deal"), deal > 1 && h("td", {}, "total"), h("td", {})),
    [...results].sort((a, b) => b.score - a.score).map(({ name, score, total, reason }) => h("tr", {},
      h("th", {}, name), h("td", { class: score > 0 && "rt-gain" }, signed(score)), deal > 1 && h("td", {}, signed(total)), h("td", {}, reason)))));
}

function rulesPanel(rules) {
  return panel("rules", "Rules", rules.split("\n").map(line => h("p", {}, line)),
    h("p", { class: "rt-dim" }, "Pick cards in your hand, then press a button or click a meld. A green bar marks the cards "
      + "that can go to the table, and gold what can be done now. By keyboard: Tab and the arrows move, Space picks, "
      + "Escape lets go, and each button shows its letter."));
}

function page(scene, state, rules) {
  const { replay } = scene;
  return h("div", {}, heading(scene, state), felt(scene, state), statusLine(scene, state), controls(scene, state),
    h("div", { class: "rt-panels" },
      scene.results && resultsPanel(scene),
      scene.mine?.hint.length > 0 && hintPanel(scene.mine),
      scene.inside && insidePanel(scene.inside),
      replay && [replay.agents.length > 1 && widestPanel(scene), valuePanel(scene)],
      !replay && state.rules && rulesPanel(rules)));
}
