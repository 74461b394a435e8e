// Maps keyboard, mouse and touch input to camera motion and a movement direction.

import { getElement } from "../dom.js";
import { Keyboard } from "../keyboard.js";
import { Joystick, enableTouchControls, onDrag, onPress } from "../touch.js";

/** @import { OrbitCamera } from "./orbit-camera.js" */

const KEYS = ["KeyW", "KeyA", "KeyS", "KeyD", "ArrowLeft", "ArrowRight", "ArrowUp", "ArrowDown", "Space"];

/** Radians, and zoom units, per second. */
const TURN_RATE = 2.2;
const ZOOM_RATE = 1.3;

/** Radians, and slope, per CSS pixel dragged. */
const DRAG_TURN = 0.006;
const DRAG_TILT = 0.004;

/** Zoom units per pixel, line or page, indexed by `deltaMode`. */
const WHEEL_ZOOM = [0.0012, 0.04, 0.12];

export class Controls {
  /** The movement direction in world space. Its length is at most 1. */
  x = 0;
  z = 0;
  #camera;
  #keyboard;
  #moveStick = new Joystick(getElement("move-joystick", HTMLElement));
  #lookStick = new Joystick(getElement("look-joystick", HTMLElement));

  /**
   * @param {HTMLElement} canvas
   * @param {OrbitCamera} camera
   * @param {() => void} cycleShape
   */
  constructor(canvas, camera, cycleShape) {
    this.#camera = camera;
    this.#keyboard = new Keyboard(KEYS, (code) => {
      if (code === "Space") cycleShape();
    });
    onPress(getElement("shape-button", HTMLElement), cycleShape);
    enableTouchControls();
    bindPointer(canvas, camera);
  }

  /** @param {number} seconds */
  update(seconds) {
    const keyboard = this.#keyboard;
    const camera = this.#camera;
    camera.turn((keyboard.getAxis("ArrowLeft", "ArrowRight") + this.#lookStick.x) * TURN_RATE * seconds);
    camera.zoom((keyboard.getAxis("ArrowDown", "ArrowUp") + this.#lookStick.y) * ZOOM_RATE * seconds);

    const right = keyboard.getAxis("KeyA", "KeyD") + this.#moveStick.x;
    const forward = keyboard.getAxis("KeyS", "KeyW") + this.#moveStick.y;
    const length = Math.max(Math.hypot(right, forward), 1);
    const sin = Math.sin(camera.heading);
    const cos = Math.cos(camera.heading);
    this.x = (right * cos + forward * sin) / length;
    this.z = (right * sin - forward * cos) / length;
    keyboard.endFrame();
  }
}

/**
 * @param {HTMLElement} canvas
 * @param {OrbitCamera} camera
 */
function bindPointer(canvas, camera) {
  /** @type {PointerEvent} */
  let previous;
  onDrag(canvas, {
    start: (event) => (previous = event),
    move: (event) => {
      camera.turn((event.clientX - previous.clientX) * DRAG_TURN);
      camera.tilt((event.clientY - previous.clientY) * DRAG_TILT);
      previous = event;
    },
  });
  /** @param {WheelEvent} event */
  const onWheel = (event) => {
    event.preventDefault();
    camera.zoom(-event.deltaY * WHEEL_ZOOM[event.deltaMode]);
  };
  canvas.addEventListener("wheel", onWheel, { passive: false });
}
