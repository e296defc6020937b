import { clock, html } from './dom.js';

let drawn = '';

function drawEvent(event, placeOf) {
  const tone = { error: 'failed', warning: 'degraded' }[event.level] ?? 'finished';
  return html('li', { class: event.state ?? tone },
    html('time', {}, clock(event.time_ms)),
    html('b', {}, placeOf(event.node)),
    html('span', {}, event.state ? html('em', {}, event.state) : '', event.text));
}

// A connection's news is often repeated at once, as the cause of its node's new state.
const isEchoed = (event, next) =>
  !event.state && next?.state && next.node === event.node && next.text === event.text;

// Redraws only on news, so that a cause can be selected and copied.
export function drawEvents(root, events, placeOf) {
  const signature = JSON.stringify(events);
  if (signature === drawn) return;
  drawn = signature;
  const distinct = events.filter((event, index) => !isEchoed(event, events[index + 1]));
  root.replaceChildren(...distinct.map((event) => drawEvent(event, placeOf)).reverse());
}
