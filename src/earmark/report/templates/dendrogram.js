// Finding a leaf by its name.
{
  const box = document.getElementById("leaves");
  const leaves = [...box.querySelectorAll("li")];
  document.getElementById("find").addEventListener("input", ({ target }) => {
    const wanted = folded(target.value.trim());
    const found = new Set(leaves.filter((leaf) => wanted && folded(leaf.lastChild.textContent).includes(wanted)));
    for (const leaf of leaves) leaf.classList.toggle("found", found.has(leaf));
    document.getElementById("found").textContent = wanted ? `${figure(found.size)} found` : "";
    const [first] = found;
    if (first) box.scrollTop = first.offsetTop - box.clientHeight / 2;
  });
}
