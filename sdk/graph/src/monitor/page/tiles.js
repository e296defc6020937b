// A tile for each video track, with the meters of its node's audio beside it.

import { html, setText } from './dom.js';

const FLOOR_DBFS = -60;
const MARKS_DBFS = [0, -9, -18, -30, -45];

let tiles = new Map();

function groupTracks(tracks) {
  const groups = tracks.filter((track) => 'pictures' in track).map((video) => ({ video, audio: [] }));
  for (const track of tracks.filter((each) => each.peaks_dbfs)) {
    const home = groups.find((group) => (group.video ?? group.audio[0]).node === track.node);
    if (home) home.audio.push(track);
    else groups.push({ audio: [track] });
  }
  return groups;
}

const heightOf = (dbfs) => 100 * Math.min(1, Math.max(0, 1 - (dbfs ?? FLOOR_DBFS) / FLOOR_DBFS));

function makeMeters(track) {
  const bars = track.peaks_dbfs.map(() => html('div', {
    class: 'meter', role: 'meter', 'aria-valuemin': FLOOR_DBFS, 'aria-valuemax': 0,
  }, html('div')));
  return html('div', { class: 'meters', title: `${track.name}: ${track.format}` }, ...bars);
}

function makeScale() {
  return html('div', { class: 'scale' }, ...MARKS_DBFS.map((dbfs) => {
    const mark = html('span', {}, String(dbfs));
    mark.style.bottom = `${heightOf(dbfs)}%`;
    return mark;
  }));
}

function makeTile({ video, audio }, placeOf) {
  const track = video ?? audio[0];
  const image = video && html('img', { alt: '' });
  const notice = html('strong', { class: 'notice' });
  const root = html('figure', { class: video ? 'tile' : 'tile sound' },
    html('div', { class: 'signal' },
      html('div', { class: 'screen' }, image ?? '', notice),
      ...audio.map(makeMeters), audio.length ? makeScale() : ''),
    html('figcaption', { title: track.format },
      html('b', {}, placeOf(track.node)), html('span', {}, `${track.name} · ${track.format}`)));
  return { root, image, notice, meters: root.querySelectorAll('.meter'), asked: 0 };
}

function updateTile(tile, { video, audio }) {
  const { state } = video ?? audio[0];
  // A picture is asked for only when the last has come, so a slow network skips some.
  if (video && tile.image.complete && video.pictures !== tile.asked) {
    tile.asked = video.pictures;
    tile.image.src = `thumbnails/${video.id}?${video.pictures}`;
  }
  tile.root.dataset.state = state;
  setText(tile.notice, state === 'running' ? '' : state);
  audio.flatMap((track) => track.peaks_dbfs).forEach((dbfs, channel) => {
    tile.meters[channel].setAttribute('aria-valuenow', dbfs ?? FLOOR_DBFS);
    tile.meters[channel].firstChild.style.height = `${100 - heightOf(dbfs)}%`;
  });
}

export function drawTiles(root, tracks, placeOf) {
  const current = new Map();
  for (const group of groupTracks(tracks)) {
    const key = JSON.stringify([group.video, ...group.audio].map((each) => [each?.id, each?.format]));
    current.set(key, tiles.get(key) ?? makeTile(group, placeOf));
    updateTile(current.get(key), group);
  }
  tiles = current;
  const wanted = [...tiles.values()].map((tile) => tile.root);
  const stale = wanted.some((tile, index) => root.children[index] !== tile);
  if (stale || wanted.length !== root.children.length) root.replaceChildren(...wanted);
}

// The next process to answer numbers its tracks afresh.
export function forgetTiles() {
  for (const tile of tiles.values()) setText(tile.notice, 'no contact');
  tiles = new Map();
}
