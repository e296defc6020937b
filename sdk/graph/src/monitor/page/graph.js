// Draws the nodes in columns, each to the right of all that feed it.

import { rate, shorten, svg } from './dom.js';

const NODE = { width: 176, height: 62 };
const PITCH = { x: 372, y: 82 };
const MARGIN = 6;

function columnsOf({ nodes, links }) {
  const places = new Map(nodes.map((node) => [node.name, { node, from: [], to: [], column: 0 }]));
  for (const link of links) {
    places.get(link.to).from.push(places.get(link.from));
    places.get(link.from).to.push(places.get(link.to));
  }
  for (const place of places.values()) place.awaited = place.from.length;
  const order = [...places.values()].filter((place) => place.awaited === 0);
  const columns = [];
  for (const place of order) {
    (columns[place.column] ??= []).push(place);
    for (const next of place.to) {
      next.column = Math.max(next.column, place.column + 1);
      if (--next.awaited === 0) order.push(next);
    }
  }
  return columns;
}

// Puts each node as near to the mean row of its feeders as its neighbours allow.
function layOut(columns) {
  const rows = Math.max(...columns.map((column) => column.length));
  const boxes = new Map();
  for (const column of columns) {
    for (const place of column) {
      const sum = place.from.reduce((rowsSoFar, feeder) => rowsSoFar + feeder.row, 0);
      place.wanted = place.from.length ? sum / place.from.length : (rows - column.length) / 2;
    }
    column.sort((left, right) => left.wanted - right.wanted);
    let free = 0;
    column.forEach((place, index) => {
      place.row = Math.min(Math.max(place.wanted, free), rows - column.length + index);
      free = place.row + 1;
      boxes.set(place.node.name, { x: place.column * PITCH.x, y: place.row * PITCH.y });
    });
  }
  const width = (columns.length - 1) * PITCH.x + NODE.width;
  return { boxes, width, height: (rows - 1) * PITCH.y + NODE.height };
}

const label = (kind, x, y, text) => svg('text', { class: kind, x, y }, text);
const joined = (...words) => words.filter(Boolean).join(' · ');
const stateWord = (part) => (part.state === 'remote' ? 'elsewhere' : part.state);

function drawNode(node, { x, y }) {
  const kind = joined(node.type, node.adapter || node.host);
  return svg('g', { class: 'node', 'data-state': node.state, transform: `translate(${x} ${y})` },
    svg('title', {}, joined(node.name, node.host, node.cause)),
    svg('rect', { class: 'box', ...NODE, rx: 4 }),
    svg('rect', { class: 'lamp', width: 6, height: NODE.height, rx: 2 }),
    label('name', 16, 21, shorten(node.name, 15)),
    label('kind', 16, 37, shorten(kind, 24)),
    label('state', 16, 53, joined(stateWord(node), rate(node.bits_per_second))));
}

// `lane` moves a link aside from others that end at the same node.
function drawLink(link, from, to, lane) {
  const [x1, y1] = [from.x + NODE.width, from.y + NODE.height / 2];
  const [x2, y2] = [to.x, to.y + NODE.height / 2 + lane];
  const bend = (x1 + x2) / 2 - 40;
  const [level, middle] = y1 === y2 ? [x1, (x1 + x2) / 2] : [bend, x2 - 72];
  const adapter = link.via ? link.adapter || link.via.match(/^(\w+):\/\//)?.[1] : 'local';
  const flowing = link.state === 'running' || link.state === 'degraded';
  const role = { true: 'on air', false: 'off air' }[link.on_air];
  return svg('g', { class: 'link', 'data-state': link.state, 'data-on-air': link.on_air },
    svg('title', {}, joined(link.via, link.stream, link.cause)),
    svg('path', {
      class: 'wire',
      d: `M${x1} ${y1}C${(x1 + level) / 2} ${y1} ${(x1 + level) / 2} ${y2} ${level} ${y2}H${x2 - 8}`,
    }),
    svg('path', { class: 'lamp', d: `M${x2} ${y2}l-11 -6v12z` }),
    label('rate', middle, y2 - 8, joined(adapter, flowing && rate(link.bits_per_second))),
    label('state', middle, y2 + 16, joined(stateWord(link), role, shorten(link.stream, 10))));
}

// Sorts things that belong to a running node in the order in which the signal passes them.
export function inSignalOrder(status, things) {
  const ranks = new Map(columnsOf(status).flat().map((place, rank) => [place.node.name, rank]));
  for (const link of status.links.filter((each) => each.via)) {
    for (const end of [link.send_node, link.receive_node]) ranks.set(end, ranks.get(link.from) + 0.5);
  }
  return [...things].sort((left, right) => ranks.get(left.node) - ranks.get(right.node));
}

export function drawGraph(root, status) {
  if (status.nodes.length === 0) return;
  const { boxes, width, height } = layOut(columnsOf(status));
  const arriving = new Map(status.nodes.map((node) => [node.name, []]));
  for (const link of status.links) arriving.get(link.to).push(link);
  const laneOf = (link) => {
    const links = arriving.get(link.to);
    return links.length < 2 ? 0 : (links.indexOf(link) / (links.length - 1) - 0.5) * 42;
  };
  root.setAttribute('viewBox', [-MARGIN, -MARGIN, width + 2 * MARGIN, height + 2 * MARGIN].join(' '));
  root.style.maxHeight = `${(height + 2 * MARGIN) * 0.09}rem`;
  root.style.minWidth = `${width * 0.04}rem`;
  root.replaceChildren(
    ...status.links.map((link) =>
      drawLink(link, boxes.get(link.from), boxes.get(link.to), laneOf(link))),
    ...status.nodes.map((node) => drawNode(node, boxes.get(node.name))));
}
