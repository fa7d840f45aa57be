// All of the page's state is in its address, as texts by name: `#sample=NAME&find=TP53&call=...`.

const readAddress = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

function addressOf(state) {
  return `#${new URLSearchParams(Object.entries(state).filter(([, value]) => value))}`;
}

let lastTyped = null;

/** Makes a step for Back. Keystrokes in the field that is `typed` in share one step. */
function writeAddress(state, typed = null) {
  const address = addressOf(state);
  if (address === location.hash) return;
  if (typed && typed === lastTyped) history.replaceState(null, "", address);
  else history.pushState(null, "", address);
  lastTyped = typed;
}

function onAddressChange(listener) {
  addEventListener("hashchange", () => {
    lastTyped = null;
    listener();
  });
}

/** The page of all samples, if that is another one. A workflow's says in its links how many folders `up` it is. */
function indexPage() {
  const up = Number(readAddress().up);
  return up > 0 && up < 10 ? `${"../".repeat(up)}report.html` : (report.index ?? "");
}
