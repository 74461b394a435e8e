//! Parameters of the camera that orbits the local player in Thoughts.

/// The limits and the initial value of an orbit parameter.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct OrbitRange {
    /// Inclusive lower limit.
    pub min: f32,
    /// Value before any user input.
    pub initial: f32,
    /// Inclusive upper limit.
    pub max: f32,
}

impl OrbitRange {
    /// Clamps `value` to `min..=max`.
    pub fn clamp(self, value: f32) -> f32 {
        value.clamp(self.min, self.max)
    }

    /// Returns `[min, initial, max]`.
    pub fn to_array(self) -> [f32; 3] {
        [self.min, self.initial, self.max]
    }
}

/// Horizontal distance from the player to the camera, in world units.
pub const ORBIT_DISTANCE: OrbitRange = OrbitRange { min: 2.0, initial: 7.0, max: 15.0 };

/// Camera height gained per unit of horizontal distance.
pub const ORBIT_SLOPE: OrbitRange = OrbitRange { min: 0.0, initial: 0.36, max: 1.5 };

/// Height of the camera's focus, in world units: a solid's center at half its bounce height.
///
/// It is constant, so the camera does not bounce.
pub const ORBIT_FOCUS_HEIGHT: f32 = 1.5;

/// Camera height at zero slope, in world units. High enough to see over the player at close range.
pub const ORBIT_BASE_HEIGHT: f32 = 2.5;

/// Height of a name tag, in world units: above a solid at the top of its bounce.
pub const NAME_TAG_HEIGHT: f32 = 3.1;
