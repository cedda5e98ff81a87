// Downloads, printing, figures on a narrow screen, and the table whose rows open.
// Users' text only ever enters the page as a text node or as an attribute's value.

const PNG_SCALE = 3; // 288 dots per inch

function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

async function png(address) {
  const image = element("img", { src: address });
  await image.decode();
  const canvas = element("canvas", { width: PNG_SCALE * image.width, height: PNG_SCALE * image.height });
  canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
  return canvas.toDataURL("image/png");
}

function saveLinks(name, address) {
  const raster = element("a", { href: "#" }, "PNG");
  raster.onclick = async event => {
    event.preventDefault();
    element("a", { download: `${name}.png`, href: await png(address) }).click();
  };
  const vector = element("a", { download: `${name}.svg`, href: address }, "SVG");
  return element("span", { className: "save" }, vector, " ", raster);
}

// A narrow screen shows a figure's panels one under another, each through a window onto the whole.
function addTiles(figure, image) {
  const windows = JSON.parse(figure.dataset.tiles).map(([left, top, width, height]) => {
    const whole = element("img", { src: image.src, alt: "" });
    whole.style.cssText = `width: calc(100% * var(--inches) / ${width});
      margin: ${(-100 * top) / width}% 0 0 ${(-100 * left) / width}%`;
    const tile = element("div", { className: "tile" }, whole);
    tile.style.cssText = `--width: ${width}; aspect-ratio: ${width / height}`;
    return tile;
  });
  if (!windows.length) return;
  const tiles = element("div", { className: "narrow" }, ...windows);
  tiles.style.cssText = image.parentNode.style.cssText;
  image.parentNode.after(tiles);
}

async function unpacked(text) {
  const bytes = Uint8Array.from(atob(text), letter => letter.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  return new Response(stream).json();
}

// Each open row of the table, with the row that holds its detail.
const opened = new Map();

async function toggle(row) {
  const closing = opened.has(row);
  row.querySelector("button").setAttribute("aria-expanded", !closing);
  if (closing) {
    opened.get(row).remove();
    opened.delete(row);
    return;
  }
  const cell = element("td", { colSpan: row.cells.length });
  opened.set(row, element("tr", { className: "detail" }, cell));
  row.after(opened.get(row));
  const width = row.clientWidth;
  const detail = await unpacked(row.dataset.detail);
  for (const { kind, text } of detail.findings) {
    cell.append(element("p", { className: kind === "headline" ? "" : "caution" }, text));
  }
  for (const drawing of detail.drawings) {
    const source = new XMLSerializer().serializeToString(draw(drawing, width));
    const address = `data:image/svg+xml,${encodeURIComponent(source)}`;
    const links = saveLinks(`${detail.name}-${drawing.name}`, address);
    const image = element("img", { src: address, alt: `Figure: ${drawing.name} of ${detail.name}` });
    const caption = element("figcaption", { className: "caption" }, `${drawing.caption} `, links);
    cell.append(element("figure", {}, image, caption));
  }
  cell.append(element("p", { className: "caption" }, detail.notes.join(" ")));
}

const alphabet = new Intl.Collator("en", { numeric: true });

// A column with numbers to sort by puts the rows without one last, whichever way it is sorted.
function sortBy(header, rows) {
  const sign = header.getAttribute("aria-sort") === "ascending" ? -1 : 1;
  for (const other of header.parentNode.cells) other.removeAttribute("aria-sort");
  header.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
  const cells = rows.map(row => row.cells[header.cellIndex]);
  const numeric = cells.some(cell => cell.dataset.order);
  const byNumber = (a, b) => !a - !b || sign * (a - b) || 0;
  cells.sort((a, b) =>
    numeric ? byNumber(a.dataset.order, b.dataset.order) : sign * alphabet.compare(a.textContent, b.textContent),
  );
  const sorted = cells.flatMap(({ parentNode: row }) => (opened.has(row) ? [row, opened.get(row)] : [row]));
  rows[0].parentNode.append(...sorted);
}

function makeExplorable(table) {
  const rows = [...table.tBodies[0].rows];
  const intoButton = cell => cell.append(element("button", {}, ...cell.childNodes));
  for (const header of table.tHead.rows[0].cells) {
    intoButton(header);
    header.onclick = () => sortBy(header, rows);
  }
  for (const row of rows) {
    intoButton(row.cells[0]);
    row.querySelector("button").setAttribute("aria-expanded", false);
    row.onclick = event => event.target.closest("a") || toggle(row);
  }
  const controls = table.previousElementSibling;
  controls.oninput = () => {
    const flagged = controls.querySelector(".only-flagged")?.checked;
    const sought = controls.querySelector(".find").value.toLowerCase();
    for (const row of rows) {
      const named = [...row.cells].some(
        cell => !cell.querySelector(".mark") && cell.textContent.toLowerCase().includes(sought),
      );
      row.hidden = !named || (flagged && !row.classList.contains("flagged"));
    }
  };
}

for (const figure of document.querySelectorAll("figure")) {
  const image = figure.querySelector("img");
  figure.querySelector("figcaption").append(saveLinks(figure.dataset.name, image.src));
  addTiles(figure, image);
}
document.querySelectorAll(".explorable").forEach(makeExplorable);

addEventListener("beforeprint", () => {
  const folded = document.querySelectorAll("details:not([open])");
  folded.forEach(part => (part.open = true));
  addEventListener("afterprint", () => folded.forEach(part => (part.open = false)), { once: true });
});
