// The felt: cards, seats, piles and melds. A face is "9C", "JK", "JK=7S", "JK=9" or "back".
// A final "+" marks a card that has just arrived, and "~" one that has come from another meld.

const RANKS = "A23456789TJQK", SUITS = "CDSH";
const PIPS = { C: "♣\ufe0e", D: "♦\ufe0e", H: "♥\ufe0e", S: "♠\ufe0e" };
const COURT = { J: "♞\ufe0e", Q: "♛\ufe0e", K: "♚\ufe0e" };
const SPOKEN = { A: "ace", T: "10", J: "jack", Q: "queen", K: "king",
                 C: "clubs", D: "diamonds", H: "hearts", S: "spades" };

const faceOf = card => card.replace(/[+~]/, "");
const numeral = rank => rank === "T" ? "10" : rank;
const inkOf = suit => !suit ? "rt-wild" : "DH".includes(suit) ? "rt-red" : "rt-black";
const percent = chance => `${Math.round(100 * chance)}%`;
const signed = number => (number > 0 ? "+" : number < 0 ? "−" : "") + +Math.abs(number).toFixed(2);

function spoken(face) {
  if (face.startsWith("JK")) return face === "JK" ? "joker" : `joker as ${spoken(face.slice(3))}`;
  return [...face].map(letter => SPOKEN[letter] ?? letter).join(" of ");
}

/** A sentence of the game, with its cards as small chips and each [meld] in one piece. */
function prose(text) {
  return text.split(/\[((?:[\w=]{2,5} ){2,}[\w=]{2,5})\]/)
    .map((part, place) => place % 2 ? h("span", { class: "rt-group" }, chips(part)) : chips(part));
}

function chips(text) {
  return text.split(/\b(JK(?:=[2-9ATJQK][CDHS]?)?|[2-9ATJQK][CDHS])\b/).map((part, place) => {
    if (place % 2 === 0) return part;
    const [rank, suit] = part.replace(/^JK=?/, ""), star = part.startsWith("JK") ? "★" : "";
    return h("span", { class: ["rt-chip", inkOf(star ? "" : suit)], role: "img", "aria-label": spoken(part) },
      star + numeral(rank ?? "") + (PIPS[suit] ?? ""));
  });
}

/** Each agent's chance of a move, or of a move with a card. */
function badges(inside, key) {
  return inside && h("span", { class: "rt-badges" }, inside.agents.map(({ chances }, agent) => {
    const chance = chances[key] ?? 0;
    return h("span", { class: ["rt-badge", `rt-agent${agent}`, chance < 0.005 && "rt-nil", chance < 0.2 && "rt-slight"] },
      String(Math.round(100 * chance)), h("small", {}, "%"));
  }));
}

function cardOf(card, { tag = "span", marks = [], extra, ...attributes } = {}) {
  const face = faceOf(card), isJoker = face.startsWith("JK");
  if (face === "back") return h("span", { class: "rt-card rt-back" }, extra);
  const [rank, suit] = face.replace(/^JK=?/, "");
  return h(tag, {
    class: ["rt-card", inkOf(suit), isJoker && "rt-joker", card.endsWith("+") && "rt-fresh", card.endsWith("~") && "rt-moved", ...marks],
    "data-face": face.slice(0, 2), role: tag === "span" && "img", "aria-label": spoken(face), ...attributes,
  },
  h("span", { class: "rt-index" }, h("b", {}, rank ? numeral(rank) : "★"), PIPS[suit], isJoker && rank && h("i", {}, "★")),
  h("span", { class: ["rt-pip", !isJoker && rank in COURT && "rt-court"] }, isJoker ? "★" : COURT[rank] ?? PIPS[suit]),
  extra);
}

/** The cards in the chosen order, each with an id that tells two copies apart. */
function sortedHand(cards, byRank) {
  const place = ([rank, suit]) => suit === "K" ? 99
    : byRank ? 4 * RANKS.indexOf(rank) + SUITS.indexOf(suit) : 13 * SUITS.indexOf(suit) + RANKS.indexOf(rank);
  const faces = cards.map(faceOf);
  return cards
    .map((card, n) => ({ card, face: faces[n], id: faces[n] + (n - faces.indexOf(faces[n])) }))
    .sort((a, b) => place(a.face) - place(b.face));
}

function seatHead(scene, seat) {
  const isRunning = scene.deal > 1;
  return h("div", { class: "rt-who" },
    h("b", { title: seat.name }, seat.name),
    isRunning && h("span", { class: "rt-total", title: "Running score" }, signed(scene.totals[seat.seat])),
    h("span", { class: "rt-note" }, seat.note));
}

const seatMoves = seat => h("div", { class: "rt-moves" }, prose(seat.moves.join(", ")));

function otherSeat(scene, state, seat) {
  const backs = seat.cards.filter(card => card === "back"), inside = seat.active && scene.inside;
  const open = sortedHand(seat.cards.filter(card => card !== "back"), state.byRank);
  return h("div", { class: ["rt-seat", seat.active && "rt-active"], "data-seat": seat.seat },
    seatHead(scene, seat),
    h("div", { class: "rt-held" },
      backs.length > 0 && h("span", { class: "rt-backs" }, backs.map(back => h("span", {}, cardOf(back)))),
      open.map(({ card, face, id }) => cardOf(card, { extra: id.endsWith("0") && badges(inside, face) }))),
    seatMoves(seat));
}

function ownSeat(scene, state, seat) {
  const hand = sortedHand(seat.cards, state.byRank), inside = seat.active && scene.inside;
  const canPick = !scene.replay && !scene.over, hinted = scene.mine?.hint[0]?.move.split(" ") ?? [];
  const cards = hand.map(({ card, face, id }, place) => {
    const extra = id.endsWith("0") && badges(inside, face), isUsable = scene.mine?.usable.includes(face);
    return !canPick ? cardOf(card, { extra }) : cardOf(card, {
      tag: "button", extra, "data-do": "pick", "data-what": id,
      "aria-pressed": String(state.picked.includes(id)),
      "aria-label": spoken(face) + (isUsable ? ", can be laid" : ""),
      tabindex: place === Math.min(state.cursor, hand.length - 1) ? 0 : -1,
      marks: [isUsable && "rt-usable", hinted.filter(word => word.startsWith(face)).length > id.slice(2) && "rt-hinted"],
    });
  });
  return h("div", { class: ["rt-seat rt-own", seat.active && "rt-active"], "data-seat": seat.seat },
    seatHead(scene, seat),
    h("div", { class: ["rt-hand rt-row", hand.length > 14 && "rt-many"], role: "group", "aria-label": "Hand" }, cards),
    scene.replay && seatMoves(seat));
}

function pile(scene, verb, label, cards, caption) {
  const button = scene.verbs?.find(one => one.verb === verb);
  return h("div", { class: "rt-pile" },
    h(button ? "button" : "div", {
      class: ["rt-stack", `rt-${verb}`, button?.ready && "rt-ready"], "aria-label": label, tabindex: button && -1,
      "data-do": button && "pile", "data-what": verb,
    }, cards.map(card => cardOf(card)), badges(scene.inside, verb)),
    caption);
}

function middle(scene, state) {
  const canClick = !scene.replay && !scene.over, { discards, loose } = scene;
  const melds = (scene.order ?? [...scene.melds.keys()]).map((place, shownAt) => {
    const isTarget = scene.mine?.targets.includes(place);
    return h(canClick ? "button" : "div", {
      class: ["rt-meld", isTarget && "rt-ready"], "data-do": canClick && "meld", "data-what": place,
      tabindex: canClick && (isTarget || shownAt === 0 ? 0 : -1),
    }, scene.melds[place].map(card => cardOf(card)));
  });
  return h("div", { class: "rt-middle" },
    h("div", { class: "rt-piles" },
      pile(scene, "draw", "Stock", Array(Math.min(scene.stock, 3)).fill("back"), h("span", {}, `stock ${scene.stock}`)),
      discards && pile(scene, "take", "Discards", discards.slice(-2),
        h("button", { "data-do": "discards", "aria-expanded": String(state.discards), title: "Show all discards" },
          `discards ${discards.length}`))),
    h("div", { class: "rt-melds rt-row", role: "group", "aria-label": "Melds" }, melds,
      loose.length > 0 && h("div", { class: "rt-meld rt-loose", title: "In no meld yet" }, loose.map(card => cardOf(card))),
      melds.length + loose.length === 0 && h("span", { class: "rt-bare" }, "No melds yet")),
    state.discards && discards && h("div", { class: "rt-discards" },
      "Discards, top first: ", prose(discards.map(faceOf).reverse().join(" ") || "none")));
}

function felt(scene, state) {
  const [own, ...others] = scene.seats;
  return h("div", { class: "rt-felt" },
    h("div", { class: "rt-others" }, others.map(seat => otherSeat(scene, state, seat))),
    middle(scene, state),
    ownSeat(scene, state, own),
    h("span", { class: "rt-keys" }, "Click the table to use the keyboard"));
}
