// DOM access that avoids needless layout.

/**
 * @template {HTMLElement} T
 * @param {string} id
 * @param {new () => T} type
 * @returns {T}
 */
export function getElement(id, type) {
  const element = document.getElementById(id);
  if (!(element instanceof type)) throw new Error(`The page has no ${type.name} #${id}`);
  return element;
}

/**
 * Writes `text` only if it differs, since a write invalidates layout. Returns whether it did.
 * @param {HTMLElement} element
 * @param {string} text
 */
export function setText(element, text) {
  if (element.textContent === text) return false;
  element.textContent = text;
  return true;
}

/** A canvas's size in CSS pixels, cached because reading it can force a layout. */
export class Viewport {
  width = 0;
  height = 0;
  #canvas;

  /** @param {HTMLCanvasElement} canvas */
  constructor(canvas) {
    this.#canvas = canvas;
    /** @param {DOMRectReadOnly} rect */
    const setSize = ({ width, height }) => Object.assign(this, { width, height });
    setSize(canvas.getBoundingClientRect());
    new ResizeObserver(([entry]) => setSize(entry.contentRect)).observe(canvas);
  }

  /**
   * A resize clears the canvas, so call this just before drawing.
   * @param {number} pixelRatio Buffer pixels per CSS pixel.
   */
  resizeBuffer(pixelRatio) {
    for (const side of /** @type {const} */ (["width", "height"])) {
      const pixels = Math.max(Math.round(this[side] * pixelRatio), 1);
      if (this.#canvas[side] !== pixels) this.#canvas[side] = pixels;
    }
  }
}
