// The sheet: strokes from a mouse, pen or finger, or else a photo; and the boxes drawn over them.

const SIZE = [800, 600];
const PEN_WIDTH = 14;

export class Pad {
  #stroke = null; // the one being drawn: its pointer, path and last point

  constructor(svg, onChange) {
    this.svg = svg;
    [this.photo, this.ink, this.boxes] = svg.children;
    this.onChange = onChange;
    this.ink.setAttribute("stroke-width", PEN_WIDTH);
    svg.addEventListener("pointerdown", (event) => this.#begin(event));
    svg.addEventListener("pointermove", (event) => this.#extend(event));
    svg.addEventListener("lostpointercapture", (event) => this.#end(event));
    this.clear();
  }

  get hasInk() {
    return this.ink.childElementCount > 0;
  }

  get hasPhoto() {
    return this.photo.hasAttribute("href");
  }

  clear() {
    this.#stroke = null;
    this.ink.replaceChildren();
    this.photo.removeAttribute("href");
    this.svg.setAttribute("viewBox", [0, 0, ...SIZE].join(" "));
  }

  undo() {
    this.ink.lastChild?.remove();
  }

  showPhoto(url, size) {
    this.clear();
    this.photo.setAttribute("href", url);
    this.svg.setAttribute("viewBox", [0, 0, ...size].join(" "));
  }

  /** Draw a box round each digit, and return the boxes. */
  showBoxes(digits) {
    const margin = this.hasPhoto ? 0 : PEN_WIDTH / 2;
    const boxes = digits.map(({ box: [left, top, right, bottom] }) =>
      shape("rect", {
        x: left - margin,
        y: top - margin,
        width: right - left + 2 * margin,
        height: bottom - top + 2 * margin,
        rx: margin,
      }),
    );
    this.boxes.replaceChildren(...boxes);
    return boxes;
  }

  /** The strokes as a PNG, black on white whatever the page's colours. */
  picture() {
    const canvas = new OffscreenCanvas(...SIZE);
    const pen = canvas.getContext("2d", { willReadFrequently: true });
    pen.fillStyle = "white";
    pen.fillRect(0, 0, ...SIZE);
    Object.assign(pen, { lineWidth: PEN_WIDTH, lineCap: "round", lineJoin: "round" });
    for (const path of this.ink.children) pen.stroke(new Path2D(path.getAttribute("d")));
    return canvas.convertToBlob();
  }

  #begin(event) {
    if (event.button !== 0 || this.#stroke || this.hasPhoto) return;
    this.svg.setPointerCapture(event.pointerId);
    const last = this.#place(event);
    const path = this.ink.appendChild(shape("path", {}));
    this.#stroke = { pointer: event.pointerId, path, last, curve: `M${last}` };
    this.#extend(event);
  }

  // Curves between the midpoints of the pointer's places round off the corners of a quick stroke.
  #extend(event) {
    const stroke = this.#stroke;
    if (event.pointerId !== stroke?.pointer) return;
    const missed = event.getCoalescedEvents?.() ?? [];
    for (const move of missed.length ? missed : [event]) {
      const place = this.#place(move);
      stroke.curve += `Q${stroke.last} ${place.map((at, axis) => (at + stroke.last[axis]) / 2)}`;
      stroke.last = place;
    }
    stroke.path.setAttribute("d", `${stroke.curve}L${stroke.last}h0.1`); // A tap leaves a dot.
    this.onChange();
  }

  #end(event) {
    if (event.pointerId === this.#stroke?.pointer) this.#stroke = null;
  }

  #place({ clientX, clientY }) {
    const { x, y } = new DOMPoint(clientX, clientY).matrixTransform(this.svg.getScreenCTM().inverse());
    return [x, y];
  }
}

function shape(name, attributes) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", name);
  for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, value);
  return element;
}
