// Pictures: enlarging one, and the sure examples of a class.
function pictureOf(shown, description) {
  const className = shown.pixelated ? "pixelated" : shown.is_chart ? "chart" : "";
  return Object.assign(new Image(), { src: shown.picture, alt: description, className });
}

function enlarge(shown) {
  const picture = pictureOf(shown, `The input ${shown.id}`);
  // The page holds a small copy. Where the file itself can be had, it is sharper.
  if (shown.file && location.protocol === "file:") {
    Object.assign(new Image(), { onload: () => (picture.src = shown.file), src: shown.file });
  }
  $("enlarged").replaceChildren(picture, element("p", [changeOf(shown), `id ${shown.id}`].filter(Boolean).join(" · ")));
  $("zoom").showModal();
}

function enlargeable(shown) {
  const button = element("button", "", "bare");
  button.append(pictureOf(shown, `Enlarge the input ${shown.id}`));
  button.onclick = () => enlarge(shown);
  return button;
}

// Returns a box of examples for the row's given class, and one for its suggested class.
function sureExamples(row) {
  const places = [...new Set([row.given, row.suggested])].filter((place) => typeof place === "number");
  return places.filter((place) => classes?.[place].examples?.length).map((place) => {
    const [box, known] = [element("div", "", "sure"), classes[place]];
    box.append(element("p", `Surely ${known.name}`, "faint"), ...known.examples.map(enlargeable));
    return box;
  });
}
