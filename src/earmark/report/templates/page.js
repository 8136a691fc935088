// What every page has: its contents, and open folds on paper.
function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

for (const [number, heading] of document.querySelectorAll("h2").entries()) {
  heading.id ||= `part-${number + 1}`;
  const link = element("a", { href: `#${heading.id}` }, heading.textContent);
  document.getElementById("contents").append(link);
}

addEventListener("beforeprint", () => {
  for (const details of document.querySelectorAll("details")) details.open = true;
});

// Pointing at anything of a cluster dims the other clusters in the same picture.
for (const picture of document.querySelectorAll("svg:has([data-cluster])")) {
  const marks = picture.querySelectorAll("[data-cluster]");
  const stress = (cluster) => {
    for (const mark of marks) mark.classList.toggle("dim", !!cluster && mark.dataset.cluster !== cluster);
  };
  picture.addEventListener("pointerover", ({ target }) => stress(target.closest("[data-cluster]")?.dataset.cluster));
  picture.addEventListener("pointerleave", () => stress());
}
