// The reading, a button for each digit in it, and the details of the chosen one.

const DOUBTFUL = 0.8;
const [reading, cells, seen, chances] = ["reading", "cells", "seen", "chances"].map((id) =>
  document.getElementById(id),
);

/** Show a reading, whose digits have these boxes. `otherwise` stands in for an empty one. */
export function showResults({ lines, digits }, boxes, chosen, otherwise) {
  reading.textContent = lines.join("\n") || otherwise;
  reading.classList.toggle("empty", !lines.length);
  reading.classList.toggle("long", lines.length > 1 || lines[0]?.length > 10);
  const buttons = digits.map(cellButton);
  cells.replaceChildren(...buttons);

  function choose(index) {
    buttons.forEach((button, each) => button.setAttribute("aria-pressed", each === index));
    boxes.forEach((box, each) => box.classList.toggle("chosen", each === index));
    showDetails(digits[index]);
    if (buttons[index]) cells.scrollTop = buttons[index].offsetTop - buttons[0].offsetTop;
  }

  digits.forEach(({ confidence }, index) => {
    for (const element of [buttons[index], boxes[index]]) {
      element.classList.toggle("doubtful", confidence < DOUBTFUL);
      element.addEventListener("click", () => choose(index));
    }
  });
  choose(chosen);
}

function cellButton({ digit, confidence, cell }) {
  const button = create("button", { ariaLabel: `${digit}, ${percent(confidence)} sure` });
  button.append(
    create("img", { src: cell, alt: "" }),
    create("b", { textContent: digit }),
    create("small", { textContent: percent(confidence) }),
  );
  return button;
}

function showDetails(digit) {
  seen.hidden = !digit;
  if (digit) seen.src = digit.cell;
  const shares = digit ? [...digit.probabilities] : [];
  if (digit) shares.push(Math.max(0, shares.reduce((rest, share) => rest - share, 1)));
  [...chances.children].forEach((row, index) => {
    row.classList.toggle("chosen", index === digit?.digit);
    row.querySelector(".bar").style.width = `${100 * (shares[index] ?? 0)}%`;
    row.querySelector(".share").textContent = digit ? percent(shares[index]) : "";
  });
}

function percent(share) {
  return share > 0.99 ? ">99%" : `${Math.round(100 * share)}%`;
}

function create(name, properties) {
  return Object.assign(document.createElement(name), properties);
}
