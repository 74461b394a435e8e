// Parity tests: the JavaScript ports of Rust logic give the Rust results, on the test vectors of parity/vectors.rs.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { test } from "node:test";
import { openBlankPage } from "./browser.js";
import { getProgramPath } from "./processes.js";

const vectors = JSON.parse(execFileSync(getProgramPath("THOUGHTS_VECTORS"), { maxBuffer: 1 << 26 }));

/** Compares nested arrays within a relative tolerance, since Rust computes in `f32`. */
function assertClose(actualArrays, expectedArrays, tolerance = 1e-4) {
  const actualValues = actualArrays.flat(Infinity);
  const expectedValues = expectedArrays.flat(Infinity);
  assert.equal(actualValues.length, expectedValues.length);
  for (const [index, expected] of expectedValues.entries()) {
    const isClose = Math.abs(actualValues[index] - expected) <= tolerance * Math.max(1, Math.abs(expected));
    assert(isClose, `value ${index} is ${actualValues[index]} in JavaScript and ${expected} in Rust`);
  }
}

test("JavaScript matches Rust", async (t) => {
  const page = await openBlankPage(t);

  await t.test("in grid packing", async () => {
    const packGrid = async ({ size, solids }) => {
      const { UniformGrid } = await import("/js/thoughts/grid.js");
      const grid = new UniformGrid(size);
      // An earlier call must leave no state behind.
      grid.pack(solids.toReversed());
      return grid.pack(solids).join();
    };
    for (const { size, solids, words } of vectors.grids) {
      const packed = await page.evaluate(packGrid, { size, solids });
      assertClose(packed.split(",").map(Number), words, 0);
    }
  });

  await t.test("in camera projection", async () => {
    const projected = await page.evaluate(async (projections) => {
      const { PinholeCamera } = await import("/js/thoughts/pinhole-camera.js");
      return projections.map(({ eye, focus, point }) => new PinholeCamera(eye, focus, 800, 450).project(...point));
    }, vectors.projections);
    assertClose(projected, vectors.projections.map(({ pixel }) => pixel), 1e-3);
  });

  await t.test("in movement", async () => {
    const positions = await page.evaluate(async (moves) => {
      const { TICK_DURATION } = await import("/js/generated.js");
      const { movePlayer } = await import("/js/thoughts/movement.js");
      return moves.map(({ from: [x, z], direction }) => {
        const player = { x, z };
        movePlayer(player, ...direction, TICK_DURATION);
        return [player.x, player.z];
      });
    }, vectors.moves);
    assertClose(positions, vectors.moves.map(({ to }) => to));
  });

  await t.test("in player colours", async () => {
    const colors = await page.evaluate(async (colors) => {
      const { hueToColor } = await import("/js/thoughts/movement.js");
      return colors.map(({ hue }) => hueToColor(hue));
    }, vectors.colors);
    assertClose(colors, vectors.colors.map(({ rgb }) => rgb));
  });

  await t.test("in reconnection delays", async () => {
    const delays = await page.evaluate(async (failures) => {
      const { Backoff } = await import("/js/backoff.js");
      const backoff = new Backoff();
      return failures.map(({ openDuration, jitter }) => backoff.takeDelay(openDuration, jitter));
    }, vectors.reconnections);
    assertClose(delays, vectors.reconnections.map(({ delay }) => delay));
  });

  await t.test("in the render scale", async () => {
    const computeScales = async (frameTimes) => {
      const { RenderScaleController } = await import("/js/thoughts/render-scale.js");
      const controller = new RenderScaleController(0);
      const scales = JSON.parse(frameTimes).map((frameTime) => {
        controller.recordFrame(frameTime);
        return controller.scale;
      });
      return JSON.stringify(scales);
    };
    for (const { frameTimes, scales } of vectors.renderScales) {
      assertClose(JSON.parse(await page.evaluate(computeScales, JSON.stringify(frameTimes))), scales);
    }
  });

  await t.test("in interpolation", async () => {
    for (const frames of vectors.tracks) {
      const positions = await page.evaluate(async (frames) => {
        const { MIN_TRACK_SPEED } = await import("/js/generated.js");
        const { PlaybackClock, Track } = await import("/js/interpolation.js");
        const clock = new PlaybackClock();
        const track = new Track(1000, 0, 0);
        return frames.map(({ now, update }) => {
          if (update) {
            clock.addSample(update.time, now);
            track.addSample(update.time, ...update.position, MIN_TRACK_SPEED);
          }
          const position = {};
          track.writePosition(position, clock.getPlaybackTime(now));
          return [position.x, position.z];
        });
      }, frames);
      assertClose(positions, frames.map(({ rendered }) => rendered));
    }
  });
});
