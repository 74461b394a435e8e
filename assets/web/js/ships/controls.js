// Maps keyboard and touch input to the server's input message.

import { getElement } from "../dom.js";
import { TICK_DURATION } from "../generated.js";
import { Keyboard } from "../keyboard.js";
import { Joystick, enableTouchControls, onDrag, onPress } from "../touch.js";
import { wrapAngle } from "./math.js";

/** @import { Game } from "./game.js" */

const LEFT_KEYS = ["ArrowLeft", "KeyA"];
const RIGHT_KEYS = ["ArrowRight", "KeyD"];
const THRUST_KEYS = ["ArrowUp", "KeyW"];
const BRAKE_KEYS = ["ArrowDown", "KeyS"];

/** Seconds between input changes, so that the shortest tap spans a server tick. */
const MIN_INPUT_INTERVAL = 1.25 * TICK_DURATION;

/** The target speed at the joystick's centre and at its rim, in world units per tick. */
const MIN_TARGET_SPEED = 0.002;
const MAX_TARGET_SPEED = 0.012;

/** Errors that get no correction, in radians and as a fraction. With less, latency makes the ship oscillate. */
const HEADING_DEAD_BAND = 0.22;
const SPEED_DEAD_BAND = 0.12;

export class Controls {
  #game;
  #keyboard;
  #joystick = new Joystick(getElement("joystick", HTMLElement));
  #isFireHeld = false;
  #wasFireTapped = false;
  #changedAt = -Infinity;

  /** @param {Game} game */
  constructor(game) {
    this.#game = game;
    const fireKeys = game.isArena ? ["Space"] : [];
    this.#keyboard = new Keyboard([...LEFT_KEYS, ...RIGHT_KEYS, ...THRUST_KEYS, ...BRAKE_KEYS, ...fireKeys]);
    if (game.isArena) this.#bindFireButton(getElement("fire-button", HTMLElement));
    enableTouchControls();
    // A hidden tab gets no frames. The `blur` listeners registered above have already released all input.
    addEventListener("blur", () => this.#sendInput());
  }

  /** @param {number} now In seconds. */
  update(now) {
    if (now - this.#changedAt < MIN_INPUT_INTERVAL) return;
    const hasChanged = this.#sendInput();
    if (hasChanged) this.#changedAt = now;
  }

  /** Returns whether the input changed. */
  #sendInput() {
    const joystick = this.#readJoystick();
    const accel = this.#readKeys(THRUST_KEYS) - this.#readKeys(BRAKE_KEYS) || joystick.accel;
    const turn = this.#readKeys(LEFT_KEYS) - this.#readKeys(RIGHT_KEYS) || joystick.turn;
    const fire = this.#keyboard.isDown("Space") || this.#isFireHeld || this.#wasFireTapped;
    this.#keyboard.endFrame();
    this.#wasFireTapped = false;
    return this.#game.setInput(this.#game.isArena ? { accel, turn, fire } : { accel, turn });
  }

  /**
   * Returns 1 if any of `codes` is down, and otherwise 0.
   * @param {string[]} codes
   */
  #readKeys(codes) {
    return Number(codes.some((code) => this.#keyboard.isDown(code)));
  }

  /** The joystick's direction is the target heading, and its magnitude selects the target speed. */
  #readJoystick() {
    const { x, y } = this.#joystick;
    const magnitude = Math.hypot(x, y);
    const ship = this.#game.localShip;
    if (magnitude === 0 || !ship) return { accel: 0, turn: 0 };
    const targetSpeed = MIN_TARGET_SPEED + (MAX_TARGET_SPEED - MIN_TARGET_SPEED) * magnitude;
    const heading = Math.atan2(ship.motion.vy, ship.motion.vx);
    return {
      accel: getCorrection(1 - ship.speed / targetSpeed, SPEED_DEAD_BAND),
      turn: getCorrection(wrapAngle(heading - Math.atan2(-y, x)), HEADING_DEAD_BAND),
    };
  }

  /** @param {HTMLElement} button */
  #bindFireButton(button) {
    /** @param {boolean} isHeld */
    const setHeld = (isHeld) => {
      this.#isFireHeld = isHeld;
      button.classList.toggle("held", isHeld);
    };
    onDrag(button, { start: () => setHeld(true), move() {}, end: () => setHeld(false) });
    onPress(button, () => (this.#wasFireTapped = true));
    addEventListener("blur", () => (this.#wasFireTapped = false));
  }
}

/**
 * Returns the sign of `error`, or 0 within `±deadBand`.
 * @param {number} error
 * @param {number} deadBand
 */
function getCorrection(error, deadBand) {
  return Math.abs(error) > deadBand ? Math.sign(error) : 0;
}
