// Keeps the results in step with the picture: one request at a time, always of the latest one.

import { Pad } from "./pad.js";
import { showResults } from "./results.js";

const byId = (id) => document.getElementById(id);
const pad = new Pad(byId("pad"), refresh);
const NOTHING = { lines: [], digits: [] };
const STOPPED = "The server does not answer. Is brisknet draw still running?";

let photo = null; // the file on show
let offered = null; // a file that will take the picture's place, if it proves readable
let clearings = 0;
let isStale = false;
let isBusy = false;

async function refresh() {
  isStale = true;
  showTools();
  if (isBusy) return;
  byId("results").ariaBusy = isBusy = true;
  while (isStale) {
    isStale = false;
    try {
      await readPicture();
      byId("error").textContent = "";
    } catch (error) {
      byId("error").textContent = error.message;
    }
    showTools();
  }
  byId("results").ariaBusy = isBusy = false;
}

async function readPicture() {
  const [file, clearingsBefore] = [offered, clearings];
  offered = null;
  if (!file && !photo && !pad.hasInk) return show(NOTHING);
  const answer = await ask(file ?? photo ?? (await pad.picture()), Boolean(file));
  if (clearings !== clearingsBefore) return;
  if (file) {
    photo = file;
    pad.showPhoto(answer.preview, answer.size);
  }
  show(answer);
}

async function ask(picture, wantsPreview) {
  const { mostBytes, tooLarge } = byId("file").dataset;
  if (picture.size > mostBytes) throw new Error(tooLarge);
  const flags = [byId("single").checked && "single", wantsPreview && "preview"].filter(Boolean);
  const body = await picture.arrayBuffer().catch(fail("That file cannot be opened."));
  const response = await fetch(`/read?${flags.join("&")}`, { method: "POST", body }).catch(fail(STOPPED));
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.error);
  return answer;
}

function fail(message) {
  return () => Promise.reject(new Error(message));
}

function show(answer) {
  const boxes = pad.showBoxes(answer.digits);
  const otherwise = answer === NOTHING ? "Nothing yet" : "No digit";
  showResults(answer, boxes, photo ? 0 : answer.digits.length - 1, otherwise);
}

function showTools() {
  byId("undo").disabled = !pad.hasInk;
  byId("hint").hidden = pad.hasInk || pad.hasPhoto;
  byId("clear").disabled = !byId("hint").hidden;
}

function clear() {
  clearings += 1;
  photo = offered = null;
  pad.clear();
  show(NOTHING);
  refresh();
}

function undo() {
  pad.undo();
  refresh();
}

function offer([file]) {
  if (!file) return;
  offered = file;
  refresh();
}

byId("clear").addEventListener("click", clear);
byId("undo").addEventListener("click", undo);
byId("single").addEventListener("change", refresh);
byId("open").addEventListener("click", () => byId("file").click());
byId("file").addEventListener("change", ({ target }) => {
  offer(target.files);
  target.value = ""; // so that the same file can be chosen again
});
addEventListener("paste", (event) => offer(event.clipboardData.files));
addEventListener("keydown", ({ key, ctrlKey, metaKey }) => {
  if (key === "Escape") clear();
  if (key === "z" && (ctrlKey || metaKey)) undo();
});
for (const name of ["dragover", "dragleave", "drop"]) {
  addEventListener(name, (event) => {
    event.preventDefault();
    document.body.classList.toggle("dropping", name === "dragover");
    if (name === "drop") offer(event.dataTransfer.files);
  });
}
show(NOTHING);
