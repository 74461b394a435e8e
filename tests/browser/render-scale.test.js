import assert from "node:assert/strict";
import { test } from "node:test";
import { openBlankPage } from "./browser.js";

test("the render scale drops to what a slow GPU can sustain, and recovers", async (t) => {
  const page = await openBlankPage(t);
  const steadyScales = await page.evaluate(async () => {
    const { RenderScaleController } = await import("/js/thoughts/render-scale.js");
    const controller = new RenderScaleController(0);
    /** Simulates 6,000 frames at 60 Hz vsync, and returns the median scale of the last 1,001. */
    const getSteadyScale = (fullScaleFrameSeconds) => {
      const scales = Array.from({ length: 6000 }, () => {
        controller.recordFrame(Math.max(fullScaleFrameSeconds * controller.scale ** 2, 1 / 60));
        return controller.scale;
      });
      return scales.slice(-1001).sort((a, b) => a - b)[500];
    };
    return [1 / 100, 4 / 60, 1 / 100].map(getSteadyScale);
  });
  assert.deepEqual(steadyScales, [1, 0.5, 1]);
});
