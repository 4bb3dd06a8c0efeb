// All around the felt: the heading, the buttons, and the panels that open over it and below it.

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
/** A panel that `opens` on a click is scrolled into view. */
const panel = (name, title, parts, opens) => (
  h("section", { class: `rt-panel rt-${name}`, "data-reveal": opens && name }, h("h4", {}, title), parts));
const capitalized = text => text.replace(/^(cannot|first|it|the|an?) /, word => word[0].toUpperCase() + word.slice(1));
const dot = agent => h("span", { class: `rt-dot rt-agent${agent}` });

function heading(scene, state) {
  const title = [h("b", {}, scene.title), h("span", { class: "rt-dim" },
    [scene.deal && `deal ${scene.deal}`, scene.over ? "over" : `turn ${scene.turn}`].filter(Boolean).join(" · ")),
    scene.practice && h("span", { class: "rt-practice", title: "The deal's real result still counts" }, "practice")];
  const opener = (label, name, key) => button(label, "sheet", { what: name, key, pressed: state.sheet === name });
  return h("div", { class: "rt-heading" }, bar(title, [
    button("Sort", "sort", { key: "o" }),
    !scene.replay && [
      button("Look inside", "look", { key: "i", pressed: scene.looking.length > 0 }),
      button("Guess hands", "guess", { key: "g", pressed: scene.guesses != null }),
      opener("Opponents", "opponents"), button("Save", "save"), opener("Rules", "rules", "r")],
    scene.returns && button("Back to the table", "return", { key: "Escape" })]));
}

const WAITING = {
  late: "Waiting for Python. An agent compiles on first use. If the kernel was restarted, run the cell again.",
  lost: "This table has lost its kernel. Run the cell again to get a new one.",
};

/** What to do next, or why a click was refused. */
function statusLine(scene, state) {
  const line = (kind, ...parts) => h("div", { class: ["rt-status", kind], role: "status",
    "data-reveal": kind && [kind, state.waiting ?? scene.serial] }, parts);
  const movers = scene.seats.filter(seat => seat.active), names = h("b", {}, movers.map(seat => seat.name).join(" and "));
  if (state.waiting) return line(state.waiting === "lost" ? "rt-refused" : "rt-told", WAITING[state.waiting]);
  if (scene.fault) return line("rt-refused", scene.fault, ". The message might name its cards; ", h("code", {}, "raise table.error"), " shows it.");
  if (scene.notice) return line("rt-refused", prose(capitalized(scene.notice)));
  if (scene.news) return line("rt-told", scene.news.file ? ["Saved as ", h("code", {}, scene.news.file), "."] : prose(scene.news.text));
  if (scene.over) return line("", scene.practice && "Practice: ", h("b", {}, scene.outcome));
  if (scene.replay) return line("", "To move: ", names, ".", scene.inside?.played && [" The next action is ", prose(scene.inside.played), "."]);
  if (!scene.mine) return line("", ...(movers[0].moves.length && scene.last === movers[0].seat ? [names, ": ", prose(movers[0].moves.join(", "))] : ["To move: ", names, "."]));
  const { choices, prompt, remarks } = scene.mine;
  if (choices.length) {
    return line("rt-question", "Which meld do you want to make?", bar([
      choices.map((meld, place) => button(h("span", {}, prose(meld)), "choose", { what: meld, key: place < 9 && String(place + 1) })),
      button("Cancel", "clear")]));
  }
  return line("", h("b", {}, "Your turn. "), prompt, " ", h("span", { class: "rt-dim" }, prose(remarks.join(" "))));
}

/** The latest rearrangements, in words. */
function changeLines({ changes, mine, turn }) {
  return h("div", { class: "rt-changes", "data-reveal": mine && changes.length > 0 && [turn, changes[0].text] },
    changes.map(({ name, text }) => (
      h("p", {}, h("span", { class: "rt-dot" }), h("b", {}, name === "you" ? "Your" : `${name}'s`), " move ", prose(text), "."))));
}

const wayOut = scene => scene.practice && button("End practice", "real");

function controls(scene) {
  const order = ({ verb }) => TURN_ORDER.includes(verb) ? TURN_ORDER.indexOf(verb) : TURN_ORDER.length;
  const moves = [...scene.verbs].sort((a, b) => order(a) - order(b)).map(({ verb, cards, legal, ready }) => {
    const [label, key] = VERBS[verb] ?? [verb], hasPile = verb === "draw" || verb === "take";
    return button(label, "verb", { what: verb, key, off: !legal, ready, extra: !cards && !hasPile && legal && badges(scene.inside, verb) });
  });
  if (scene.mine) {
    return bar(moves, [button("Undo", "undo", { key: "u", off: !scene.mine.undo }), button("Hint", "hint", { key: "h" }), wayOut(scene)]);
  }
  return bar(moves, scene.fault ? [button("Try again", "step"), button("Move at random", "random")] : [
    button("Pause", "pause", { key: "p", pressed: scene.paused }),
    scene.paused ? button("Next move", "step", { key: "k" }) : button("Skip", "skip", { key: "k" }), wayOut(scene)]);
}

/** The step to which each of a replay's buttons leads. */
function destinations({ step, replay: { steps, turns } }) {
  return {
    start: 0, "previous-turn": turns.findLast(start => start < step) ?? 0, previous: Math.max(step - 1, 0),
    next: Math.min(step + 1, steps), "next-turn": turns.find(start => start > step) ?? steps, end: steps,
  };
}

function replayControls(scene, state) {
  const { step, replay: { steps } } = scene;
  const go = (label, what, key) => button(label, "go", { what, key, off: destinations(scene)[what] === step });
  return bar([
    go("Start", "start", "Home"), go("« Turn", "previous-turn", "ArrowUp"), go("‹ Step", "previous", "ArrowLeft"),
    go("Step ›", "next", "ArrowRight"), go("Turn »", "next-turn", "ArrowDown"), go("End", "end", "End"),
  ], [
    h("input", { type: "range", min: 0, max: steps, value: state.sliding ?? step, "aria-label": "Actions played" }),
    h("span", { class: "rt-count rt-dim" }, `${step} / ${steps}`)]);
}

function hintPanel({ hint, adviser }) {
  return panel("hint", ["What ", adviser, " would do"], [
    h("ol", {}, hint.map(({ move, reason }) => h("li", {}, h("b", {}, prose(move)), reason && [": ", prose(reason)]))),
    button("Do that", "follow", { key: "f" })], true);
}

/** It stays while another seat moves, so that the colours on the cards always have their legend. */
function insidePanel({ inside, replay, reward }, names) {
  const meter = (chance, agent) => h("td", {}, h("span", { class: "rt-meter" },
    h("span", { class: `rt-agent${agent}`, style: `width: ${100 * chance}%` })), percent(chance));
  const rows = inside && [
    inside.moves.map(([move, chances]) => h("tr", {},
      h("th", {}, prose(move), move === inside.played && h("span", { class: "rt-dim" }, " (played)")), chances.map(meter))),
    h("tr", { class: "rt-value" }, h("th", {}, "value (expected reward)"),
      inside.agents.map(({ value }) => h("td", {}, value == null ? h("span", { class: "rt-dim" }, "has none") : signed(value))))];
  const absent = replay?.seat === null ? "No move is left." : "They are shown only when the seat at the bottom is to move.";
  return panel("inside", names.length > 1 ? "This position: where they differ most" : "This position: the likeliest moves", [
    h("table", {}, h("tr", {}, h("td", { class: "rt-dim" }, "probability of"), names.map((name, agent) => h("th", {}, dot(agent), name))), rows),
    h("p", { class: "rt-dim" }, "The numbers on the cards are the probabilities that the next action uses them. ", inside ? reward : absent),
  ], !replay);
}

function valuePanel({ step, reward, replay: { values, steps, followed, agents } }) {
  const all = values.flatMap(row => row.slice(1)).filter(value => value != null);
  if (all.length < 2) return null;
  const top = Math.max(0, ...all), bottom = Math.min(0, ...all);
  const x = at => 100 * at / steps, y = value => 2 + 96 * (top - value) / (top - bottom || 1);
  const valued = agents.map((name, agent) => ({ name, agent })).filter(({ agent }) => values[0][agent + 1] != null);
  return panel("values", ["The reward expected for ", followed, ", move by move"], [
    h("div", { class: "rt-chart" },
      h("div", { class: "rt-dim" }, h("span", {}, signed(top)), h("span", {}, signed(bottom))),
      h("svg", { viewBox: "0 0 100 100", preserveAspectRatio: "none", role: "img", "aria-label": "Values in the course of the game" },
        h("line", { x1: 0, x2: 100, y1: y(0), y2: y(0) }), h("line", { class: "rt-now", x1: x(step), x2: x(step), y1: 0, y2: 100 }),
        valued.map(({ agent }) => h("polyline", {
          class: `rt-agent${agent}`, points: values.map(row => `${x(row[0])},${y(row[agent + 1])}`).join(" ") })))),
    h("div", {}, valued.map(({ name, agent }) => [dot(agent), name, " "]), h("p", { class: "rt-dim" }, reward))]);
}

function widestPanel({ step, replay: { widest, agents } }) {
  return panel("widest", "The whole game: where they differ most", widest.length === 0 ? "They would make the same moves throughout." : [
    h("div", { class: "rt-dim" }, h("span", {}), agents.map((name, agent) => h("span", {}, dot(agent), name)),
      h("span", { title: "The total variation distance between their probabilities" }, "difference")),
    widest.map(one => h("button", { "data-do": "go", "data-what": one.step, "aria-current": one.step === step && "step" },
      h("span", { class: "rt-dim" }, `turn ${one.turn}, `, one.name),
      one.moves.map((move, agent) => h("span", {}, dot(agent), prose(move))),
      h("span", { class: "rt-dim" }, percent(one.difference))))]);
}

function guessPanel({ guesses, seats }) {
  const title = "What the others probably hold and want";
  if (guesses.length === 0) return panel("guesses", title, h("p", { class: "rt-dim" }, "The guesses return when this player's turn is over."));
  const cards = (verb, list) => h("div", { class: "rt-row" }, h("span", { class: "rt-dim" }, verb),
    list.map(([card, chance]) => h("span", {}, prose(card), h("small", {}, percent(chance)))),
    list.length === 0 && h("span", { class: "rt-dim" }, "nothing that can be guessed"));
  return panel("guesses", title, [
    guesses.map(({ seat, holds, wants }) => h("div", { class: "rt-guess" },
      h("b", {}, seats.find(other => other.seat === seat).name), cards("holds", holds), cards("wants", wants))),
    h("p", { class: "rt-dim" }, "Guessed from what you can see. A player wants a card that would turn loose cards "
      + "into a meld or, once it has opened, one that fits the table. Among equals, cards of your hand come first."),
  ], true);
}

function reviewChart({ step, replay: { steps }, review: { curve, moves, unit } }) {
  const top = Math.max(0, ...curve.map(point => point[3])), bottom = Math.min(0, ...curve.map(point => point[2]));
  const x = at => 100 * at / steps, y = value => 2 + 96 * (top - value) / (top - bottom || 1);
  const line = column => curve.map(point => `${x(point[0])},${y(point[column])}`);
  const label = value => h("span", {}, unit === "score" ? signed(Math.round(value)) : `${Math.round(value)}%`);
  return h("div", { class: "rt-chart" }, h("div", { class: "rt-dim" }, label(top), label(bottom)),
    h("svg", { viewBox: "0 0 100 100", preserveAspectRatio: "none", role: "img", "aria-label": "The expected result through the game" },
      h("polygon", { points: [...line(2), ...line(3).reverse()].join(" ") }),
      h("line", { x1: 0, x2: 100, y1: y(0), y2: y(0) }), h("line", { class: "rt-now", x1: x(step), x2: x(step), y1: 0, y2: 100 }),
      h("polyline", { class: "rt-agent1", points: line(1).join(" ") }),
      moves.filter(move => move.clear).map(({ step: at, drop }) => (
        h("line", { class: "rt-drop", x1: x(at), x2: x(at), y1: y(drop[0]), y2: y(drop[1]) })))));
}

function reviewPanels(scene) {
  const { summary, method, moves } = scene.review;
  const entry = ({ step, turn, played, explanation, loss, clear }) => h("div", { class: "rt-verdict", "aria-current": step === scene.step && "step" },
    h("button", { "data-do": "go", "data-what": step },
      h("span", { class: "rt-dim" }, `turn ${turn}`), h("span", {}, prose(played)), h("b", { class: clear ? "rt-refused" : "rt-dim" }, loss)),
    step === scene.step && [
      explanation.map(line => h("p", {}, prose(line))),
      button("Play on from here", "retry", { what: step })]);
  return [
    panel("verdicts", "The decisions that cost most", moves.length === 0 ? "No decision was found to cost anything." : [
      moves.map(entry), h("p", { class: "rt-dim" }, method, " Red is a clear mistake.")]),
    panel("review", `Your expected result through the ${scene.practice ? "practice " : ""}game`, [reviewChart(scene), h("p", {}, summary)])];
}

/** Its buttons lie below the scores, where no button of the game was. */
function resultsPanel({ results, deal, progress, practice }) {
  const row = (kind, ...cells) => h("div", { class: ["rt-result", kind] }, cells), hasTotal = deal > 1 && !practice;
  return panel("results", practice ? "Practice scores: they do not count" : "Scores", [
    row("rt-dim", h("b", {}), h("span", {}, "deal"), h("span", {}, hasTotal && "total")),
    [...results].sort((a, b) => b.score - a.score).map(({ name, score, total, reason }) => row("",
      h("b", { title: name }, name), h("span", { class: score > 0 && "rt-gain" }, signed(score)),
      h("span", {}, hasTotal && signed(total)), h("i", {}, reason))),
    bar([
      button(practice ? "Review the practice" : "Review", "review", { key: "v" }), button("Replay", "replay"),
      button(practice ? "Download the practice" : "Download the record", "download"),
    ], [practice && button("Back to the real game", "real"), button("Next deal", "deal", { key: "n", ready: true })]),
    progress && h("label", { class: "rt-progress", "data-reveal": "progress" },
      "Reviewing your decisions", h("progress", { value: progress[0], max: progress[1] })),
  ], true);
}

function rulesPanel(rules) {
  return panel("rules", "Rules", [rules.split("\n").map(line => h("p", {}, line)),
    h("p", { class: "rt-dim" }, "Pick cards in your hand, then press a button or click a meld. A green bar marks the cards "
      + "that can go to the table, and gold marks what can be done now. Yellow cards have just arrived, and blue cards "
      + "have changed their meld. On the keyboard, Tab and the arrows move, Space picks a card, Escape lets go or goes back, and each "
      + "button shows its letter.")]);
}

function opponentsPanel({ seats, opponents }) {
  return panel("opponents", "Opponents", [
    seats.slice(1).map(({ seat, name }) => h("label", {}, h("b", {}, name),
      h("select", { "data-place": seat }, opponents.offered.map(([agent, label]) => (
        h("option", { value: agent, selected: agent === opponents.seated[seat] }, label)))))),
    h("p", { class: "rt-dim" }, "A new opponent takes over the seat's cards and score at once.")]);
}

/** A panel that opens over the felt, next to the button that opened it. */
function sheet(scene, { sheet: name }, rules) {
  return name && !scene.replay && h("div", { class: "rt-sheet", "data-reveal": name },
    button("Close", "sheet", { what: name }), name === "rules" ? rulesPanel(rules) : opponentsPanel(scene));
}

/** Nothing whose height varies lies between the felt and a row of buttons. */
function page(scene, state, rules) {
  const { replay } = scene, inspected = replay ? replay.agents : scene.looking;
  return h("div", {}, heading(scene, state),
    h("div", { class: "rt-above" }, replay && replayControls(scene, state)),
    h("div", { class: "rt-stage" }, felt(scene, state), sheet(scene, state, rules)),
    h("div", { class: "rt-below" }, !replay && !scene.over && controls(scene)),
    h("div", { class: "rt-footer" }, statusLine(scene, state), scene.returns && button("Back to the table", "return")),
    changeLines(scene),
    h("div", { class: "rt-panels" },
      scene.results && resultsPanel(scene),
      scene.mine?.hint.length > 0 && hintPanel(scene.mine),
      scene.guesses && !scene.over && guessPanel(scene),
      scene.review && reviewPanels(scene),
      inspected.length > 0 && !scene.results && insidePanel(scene, inspected),
      replay && [replay.agents.length > 1 && widestPanel(scene), valuePanel(scene)]));
}
