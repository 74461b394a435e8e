// The operator's status page.

import { showPollError, showWarnings } from "./banners.js";
import { showCluster } from "./cluster.js";
import { getElement } from "./dom.js";
import { formatByteRate, formatCount, formatMilliseconds } from "./format.js";
import { HISTORY_SECONDS, History } from "./history.js";
import { drawPlot } from "./plot.js";
import { RoomMaps } from "./room-maps.js";
import { pollStatus } from "./status.js";
import { showSummary } from "./summary.js";

/** @param {string} selector */
const getCanvas = (selector) => getElement(selector, HTMLCanvasElement);

/** @type {import("./plot.js").Plot[]} */
const plots = [
  { canvas: getCanvas("#players-plot"), series: ["bot", "udp", "websocket"], formatLabel: formatCount, minRange: 4 },
  { canvas: getCanvas("#tick-time-plot"), series: ["tick"], formatLabel: formatMilliseconds, minRange: 1 },
  { canvas: getCanvas("#traffic-plot"), series: ["received", "sent"], formatLabel: formatByteRate, minRange: 1000 },
];
const history = new History();
const roomMaps = new RoomMaps();

addEventListener("resize", drawCanvases);
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", drawCanvases);

pollStatus(
  (status) => {
    getElement("main", HTMLElement).hidden = false;
    showWarnings(status);
    showSummary(status, history.addSample(Date.now() / 1000, status));
    showCluster(status.cluster);
    roomMaps.update(status.rooms);
    drawCanvases();
  },
  (reason) => {
    showPollError(reason);
    drawCanvases();
  },
);

function drawCanvases() {
  const now = Date.now() / 1000;
  for (const plot of plots) drawPlot(plot, history.getSamplesSince(now - HISTORY_SECONDS), now);
  roomMaps.draw();
}
