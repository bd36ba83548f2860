// Choosing another assembly shows the same gene, variant or place on it.
import { flush } from "./address.js";

const form = document.querySelector("header form"), { q, assembly } = form.elements;
const shown = assembly.querySelector("[selected]").value;
assembly.onchange = () => {
  // Text that was just typed is waiting to be searched for on the chosen assembly.
  if (q.value !== q.defaultValue || !("switches" in form.dataset)) return;
  flush();
  const address = new URL(location);
  address.searchParams.set("assembly", assembly.value);
  address.searchParams.set("from", shown);
  location = address;
};
// Back would otherwise restore the choice that led away.
addEventListener("pageshow", () => { assembly.value = shown; });
