// The genome view: igv.js on the server's own configuration.
import { remember } from "./address.js";
import { registerVariantTrack } from "./variant_track.js";
import { startViewer } from "./viewer.js";

const { configuration: address, locus, assembly } = document.getElementById("genome").dataset;

async function configure() {
  const reply = await fetch(address);
  if (!reply.ok) throw new Error(`status ${reply.status}`);
  const configuration = await reply.json(), type = registerVariantTrack();
  const tracks = configuration.tracks.map((track) => track.type === "annotation" && track.source ? { ...track, type } : track);
  return { ...configuration, tracks };
}

await startViewer(configure, locus, (locus) => {
  remember({ locus, assembly });
  document.title = `${locus} · sapannot`;
});
