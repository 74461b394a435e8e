// Touch controls: joysticks, buttons and dragging.

/** The knob's range, as a fraction of the joystick's width. */
const KNOB_RANGE = 0.36;
/** As a fraction of that range. */
const DEAD_ZONE = 0.15;

/** Shows the controls at once on a touch device, and elsewhere at the first touch. */
export function enableTouchControls() {
  const showControls = () => document.body.classList.add("touch");
  if (matchMedia("(pointer: coarse)").matches) showControls();
  addEventListener("pointerdown", (event) => {
    if (event.pointerType === "touch") showControls();
  });
}

/**
 * Uses `pointerdown`, since `click` does not fire during a multi-touch.
 * @param {HTMLElement} button
 * @param {() => void} listener
 */
export function onPress(button, listener) {
  button.addEventListener("pointerdown", listener);
  // Keyboards and screen readers click without a pointer.
  button.addEventListener("click", (event) => {
    if (event.detail === 0) listener();
  });
}

/**
 * Tracks one pointer at a time, from its press on `element` to its release anywhere.
 * @param {HTMLElement} element
 * @param {{start(event: PointerEvent): void, move(event: PointerEvent): void, end?(): void}} listener
 */
export function onDrag(element, listener) {
  /** @type {number | null} */
  let pointerId = null;
  const endDrag = () => {
    pointerId = null;
    listener.end?.();
  };
  element.addEventListener("pointerdown", (event) => {
    if (pointerId !== null) return;
    pointerId = event.pointerId;
    element.setPointerCapture(pointerId);
    listener.start(event);
  });
  element.addEventListener("pointermove", (event) => {
    if (event.pointerId === pointerId) listener.move(event);
  });
  for (const type of /** @type {const} */ (["pointerup", "pointercancel"])) {
    element.addEventListener(type, (event) => {
      if (event.pointerId === pointerId) endDrag();
    });
  }
  element.addEventListener("contextmenu", (event) => event.preventDefault());
  addEventListener("blur", endDrag);
}

/** `x` is right and `y` is up. The vector's length is at most 1. */
export class Joystick {
  x = 0;
  y = 0;

  /** @param {HTMLElement} base Its child is the knob. */
  constructor(base) {
    const knob = /** @type {HTMLElement} */ (base.firstElementChild);
    let rect = new DOMRect();
    /** @param {PointerEvent} event */
    const moveKnob = (event) => {
      const range = rect.width * KNOB_RANGE;
      const x = event.clientX - rect.left - rect.width / 2;
      const y = event.clientY - rect.top - rect.height / 2;
      const length = Math.hypot(x, y) || 1;
      const offset = Math.min(length, range);
      const magnitude = Math.max(offset / range - DEAD_ZONE, 0) / (1 - DEAD_ZONE);
      this.x = (x / length) * magnitude;
      this.y = (-y / length) * magnitude;
      knob.style.transform = `translate(${(x / length) * offset}px, ${(y / length) * offset}px)`;
    };
    onDrag(base, {
      start: (event) => {
        rect = base.getBoundingClientRect();
        moveKnob(event);
      },
      move: moveKnob,
      end: () => {
        this.x = this.y = 0;
        knob.style.transform = "";
      },
    });
  }
}
