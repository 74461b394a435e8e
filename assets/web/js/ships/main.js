// The ships and arena pages. Each frame reads input, updates the game and renders it.

import { getElement } from "../dom.js";
import { Hud } from "../hud.js";
import { Camera } from "./camera.js";
import { Controls } from "./controls.js";
import { Effects } from "./effects.js";
import { Game } from "./game.js";
import { Renderer } from "./renderer.js";
import { Scoreboard } from "./scoreboard.js";

/** RGB from 0 to 1. It matches the local ship's colour once the HUD has lightened it. */
const NAME_COLOR = [0.15, 0.79, 1];

const isArena = document.body.dataset.game === "arena";
const reducedMotion = matchMedia("(prefers-reduced-motion: reduce)");
const hud = new Hud();
const scoreboard = isArena ? new Scoreboard() : undefined;
const renderer = new Renderer(getElement("viewport", HTMLCanvasElement));

export const effects = new Effects();
export const game = new Game(new URL(location.href), isArena, effects);
export const camera = new Camera();

const controls = new Controls(game);

/** In seconds. */
let updatedAt = Infinity;

requestAnimationFrame(function onFrame() {
  requestAnimationFrame(onFrame);
  // Messages are stamped with this clock. The frame's own timestamp can precede the latest message.
  const now = performance.now() / 1000;
  const seconds = Math.max(now - updatedAt, 0);
  updatedAt = now;
  const reduceMotion = reducedMotion.matches;

  controls.update(now);
  game.update(now, seconds);
  camera.update(game, renderer.viewport, seconds, reduceMotion);
  renderer.draw(game, camera, effects, now, reduceMotion);

  hud.showNotice(game.connection.notice);
  document.body.classList.toggle("playing", game.localShip !== undefined);
  hud.showPlayer(game.localId, NAME_COLOR);
  hud.showRoom(game.connection.room, game.population);
  hud.countFrame(seconds);
  scoreboard?.update(game);
});
