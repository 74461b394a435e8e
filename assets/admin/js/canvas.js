// High-DPI canvas setup, and the style sheet's colours.

const style = getComputedStyle(document.documentElement);

/** @param {string} name A CSS custom property, without the leading `--`. */
export function getThemeColor(name) {
  return style.getPropertyValue(`--${name}`);
}

/**
 * Clears `canvas`, sizes it in device pixels, and returns its context, scaled to CSS pixels.
 * @param {HTMLCanvasElement} canvas
 * @param {number} width In CSS pixels.
 * @param {number} height
 */
export function resetCanvas(canvas, width, height) {
  canvas.width = Math.round(width * devicePixelRatio);
  canvas.height = Math.round(height * devicePixelRatio);
  const context = canvas.getContext("2d");
  context?.scale(devicePixelRatio, devicePixelRatio);
  return context;
}
