// The page's one player. It always says what is heard: which stretch, and at what gain.
const sounds = JSON.parse(document.getElementById("sounds").textContent);
const bar = document.getElementById("player");
const audio = bar.querySelector("audio");
const [whole, locate] = ["whole", "locate"].map((id) => document.getElementById(id));
const seconds = (time) => `${time.toFixed(1)} s`;
let located = []; // the files of a folder that the reader chose
let current;

function say(text) {
  bar.querySelector("span").textContent = text;
}

function start(source, text) {
  say(text);
  audio.hidden = false;
  audio.src = source;
  audio.play().catch(() => {}); // a later click cut it short, or the error event tells
}

function fail(text) {
  say(text);
  audio.pause();
  audio.hidden = whole.hidden = true;
  locate.hidden = false;
}

// The chosen folder stands for the input folder, or for an archive that was unpacked.
function locatedCopy(path) {
  const inside = (file) => file.webkitRelativePath.replace(/^[^/]*\//, "");
  return located.find((file) => [inside(file), file.webkitRelativePath].includes(path))
    ?? located.find((file) => path.endsWith(`.zip/${inside(file)}`));
}

function playFile() {
  const [path, length, stretch, link] = sounds[current];
  const copy = locatedCopy(path);
  whole.hidden = true;
  if (!copy && !link) return fail("The report holds no excerpt of this file, and no link that a browser can play.");
  const part = stretch ? `From ${seconds(stretch[0])} to ${seconds(stretch[1])} of` : "The whole file,";
  const source = (copy ? URL.createObjectURL(copy) : link) + (stretch ? `#t=${stretch}` : "");
  start(source, `${part} ${seconds(length)}, at its own level${copy ? ", from the folder that you chose" : ""}.`);
}

function play(number) {
  current = number;
  const [path, length, , link] = sounds[number];
  const clip = JSON.parse(document.getElementById(`clip-${number}`)?.textContent ?? "null");
  bar.querySelector("b").textContent = path;
  bar.hidden = false;
  whole.hidden = locate.hidden = true;
  if (!clip) return playFile();
  if (clip.gain_db === undefined) return start(clip.data, `The whole file, ${seconds(length)}, at its own level.`);
  const gain = `${clip.gain_db < 0 ? "lowered" : "raised"} by ${Math.abs(clip.gain_db).toFixed(1)} dB`;
  whole.hidden = !link && !locatedCopy(path);
  start(clip.data, `Excerpt from ${seconds(clip.start)} to ${seconds(clip.end)} of ${seconds(length)}, ${gain}; mono, 16 kHz.`);
}

document.addEventListener("click", ({ target }) => {
  const row = getSelection().isCollapsed ? target.closest("tr") : null;
  const source = target.closest("[data-sound]") ?? row?.querySelector("[data-sound]");
  if (!source) return;
  document.querySelector(".playing")?.classList.remove("playing");
  source.classList.add("playing");
  play(source.dataset.sound);
});

audio.addEventListener("error", () => fail("This file is not where it was when the report was made, or this browser cannot play it."));
whole.addEventListener("click", playFile);
locate.addEventListener("change", ({ target }) => {
  located = [...target.files];
  locate.hidden = true;
  playFile();
});
document.getElementById("close").addEventListener("click", () => {
  audio.pause();
  bar.hidden = true;
});
