// Building blocks. Text enters the page only as text nodes, never as markup.

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

export const html = (tag, attributes = {}, ...children) =>
  fill(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes, children);

export const byId = (id) => document.getElementById(id);

// Leaves equal text alone, so that a selection survives and a screen reader stays quiet.
export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

export function shorten(text, most) {
  const letters = [...text];
  return letters.length > most ? `${letters.slice(0, most - 1).join('')}…` : text;
}

export function rate(bitsPerSecond) {
  if (bitsPerSecond === null) return '';
  for (const [unit, size] of [['Gb/s', 1e9], ['Mb/s', 1e6], ['kb/s', 1e3]]) {
    if (bitsPerSecond >= size * 0.9995) return `${(bitsPerSecond / size).toPrecision(3)} ${unit}`;
  }
  return `${bitsPerSecond} b/s`;
}

export const milliseconds = (us) => `${(us / 1000).toFixed(us < 1000 ? 2 : 1)} ms`;

export const clock = (time) => new Date(time).toLocaleTimeString('en-GB');

// Gives the two nodes that carry a link across a transport that link's name.
export function placeNames(status) {
  const names = new Map();
  for (const link of status.links.filter((each) => each.via)) {
    for (const end of [link.send_node, link.receive_node]) {
      names.set(end, `${link.from} → ${link.to}`);
    }
  }
  return (node) => names.get(node) ?? node;
}
