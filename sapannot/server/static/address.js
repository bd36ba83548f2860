// Keeps a page's view in its address, so that a link, Back and reload all return to it.
// Safari refuses more than 100 changes of the address in 30 seconds, which a drag would make.
const SETTLE_MS = 150;
let pending = {}, timer;

export function flush() {
  const address = new URL(location);
  for (const [key, value] of Object.entries(pending)) {
    if (value === null) address.searchParams.delete(key);
    else address.searchParams.set(key, value);
  }
  address.search = address.search.replaceAll("%3A", ":");
  if (Object.keys(pending).length) history.replaceState(null, "", address);
  pending = {};
}

// Sets arguments of the address, and removes those that are null.
export function remember(values) {
  Object.assign(pending, values);
  clearTimeout(timer);
  timer = setTimeout(flush, SETTLE_MS);
}

// Either may leave the page before the timer runs.
for (const event of ["click", "submit"]) addEventListener(event, flush, true);
