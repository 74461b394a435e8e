// The Thoughts page. Each frame reads input, updates the game and renders it.

import { Viewport, getElement } from "../dom.js";
import { Hud } from "../hud.js";
import { clamp } from "../math.js";
import { Controls } from "./controls.js";
import { Game } from "./game.js";
import { Minimap } from "./minimap.js";
import { NameTags } from "./name-tags.js";
import { OrbitCamera } from "./orbit-camera.js";
import { RenderScaleController } from "./render-scale.js";
import { Renderer } from "./renderer.js";
import { Sound } from "./sound.js";

/** Traced pixels per CSS pixel. Edges are antialiased, so more is not visible. */
const MAX_PIXEL_RATIO = 2;

/** Limits the camera's motion in one frame. */
const MAX_INPUT_SECONDS = 0.5;

const url = new URL(location.href);
const canvas = getElement("viewport", HTMLCanvasElement);
const hud = new Hud();

// A page that cannot render stays offline, so that it leaves no idle player in the room.
const canRender = startFrameLoop();
export const game = new Game(canRender ? url : new URL("?offline", url));

const nameTags = new NameTags(getElement("name-tags", HTMLElement));
const minimap = new Minimap(getElement("minimap", HTMLCanvasElement), getElement("marker", HTMLElement));
const sound = new Sound(getElement("sound", HTMLElement));
const renderScale = new RenderScaleController(Number(url.searchParams.get("scale")));
const reducedMotion = matchMedia("(prefers-reduced-motion: reduce)");
const viewport = new Viewport(canvas);
const camera = new OrbitCamera(game.localPlayer, viewport.width / viewport.height);
const controls = new Controls(canvas, camera, () => {
  const hasChanged = game.cycleShape();
  if (hasChanged) sound.playShapeChange(game.localPlayer);
});

/** In seconds. */
let updatedAt = Infinity;
let drawnAt = Infinity;

/** On failure, shows the reason and returns false. */
function startFrameLoop() {
  try {
    const renderer = new Renderer(canvas);
    requestAnimationFrame(function onFrame(milliseconds) {
      requestAnimationFrame(onFrame);
      updateFrame(milliseconds / 1000);
      hud.showNotice(renderer.isContextLost ? "Waiting for the graphics to restart…" : game.notice);
      document.body.classList.toggle("context-lost", renderer.isContextLost);
      if (renderer.isReady()) drawFrame(renderer, milliseconds / 1000);
    });
    return true;
  } catch (error) {
    hud.showNotice(/** @type {Error} */ (error).message);
    return false;
  }
}

/** @param {number} now */
function updateFrame(now) {
  controls.update(clamp(now - updatedAt, 0, MAX_INPUT_SECONDS));
  updatedAt = now;
  game.update(now, controls.x, controls.z);
  sound.scheduleBounce(now, game.localPlayer);
  hud.showPlayer(game.localPlayer.id, game.localPlayer.color);
  hud.showRoom(game.room, game.population);
}

/**
 * @param {Renderer} renderer
 * @param {number} now
 */
function drawFrame(renderer, now) {
  if (now > drawnAt) {
    renderScale.recordFrame(now - drawnAt);
    hud.countFrame(now - drawnAt);
  }
  drawnAt = now;
  viewport.resizeBuffer(Math.min(devicePixelRatio, MAX_PIXEL_RATIO) * renderScale.scale);
  const { localPlayer, solids } = game;
  renderer.draw(camera.toPinholeCamera(localPlayer, canvas), now, reducedMotion.matches, solids);
  nameTags.draw(solids, camera.toPinholeCamera(localPlayer, viewport));
  minimap.draw(now, solids, camera.heading);
}
