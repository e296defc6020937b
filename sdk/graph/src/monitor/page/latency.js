// A strip chart for each stream that crosses a transport: a bar a second, and the deadline's line.

import { html, milliseconds, svg } from './dom.js';

const HEIGHT = 100;

function drawChart(history, deadline) {
  // With a deadline, its line is at the same height in every chart; taller bars are cut off.
  const top = deadline ? deadline * 1.3 : Math.max(1, ...history) * 1.1;
  const yOf = (us) => HEIGHT * (1 - Math.min(1, Math.max(us / top, 0.03)));
  const bars = (wanted) => history.map((us, second) =>
    (us !== null && wanted(us) ? `M${second} ${HEIGHT}V${yOf(us)}h.8V${HEIGHT}z` : '')).join('');
  const isLate = (us) => deadline !== null && us > deadline;
  return svg('svg', { viewBox: `0 0 ${history.length} ${HEIGHT}`, preserveAspectRatio: 'none' },
    svg('path', { class: 'timely', d: bars((us) => !isLate(us)) }),
    svg('path', { class: 'late', d: bars(isLate) }),
    deadline ? svg('path', { class: 'deadline', d: `M0 ${yOf(deadline)}H${history.length}` }) : '');
}

function drawStream(stream, placeOf) {
  const { history } = stream.latency_us;
  const latest = history.at(-2) ?? history.at(-1);  // The last second is not over yet.
  const deadline = stream.deadline_us;
  const lost = stream.dropped + stream.corrupt;
  return html('div', { class: 'strip' },
    html('div', { title: stream.peer },
      html('b', {}, placeOf(stream.node)),
      html('span', { class: lost + stream.late ? 'bad' : '' },
        `${stream.name} · ${stream.late} late · ${lost} lost`)),
    drawChart(history, deadline),
    html('div', { class: 'figures' },
      html('b', {}, latest === null ? '–' : milliseconds(latest)),
      html('span', {}, deadline ? `of ${milliseconds(deadline)}` : 'no deadline')));
}

export function drawLatency(root, streams, placeOf) {
  root.replaceChildren(...streams.filter((stream) => stream.latency_us.history.length > 0)
    .map((stream) => drawStream(stream, placeOf)));
}
