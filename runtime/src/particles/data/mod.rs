//! The plain data that the rest of the particle system is built from. Nothing here runs an effect.

mod channels;
mod clocks;
mod collision;
mod columns;
mod desc;
mod draw_settings;
mod error;
mod height_field;
mod instance;
mod pace;
mod record;
mod surfaces;
mod tables;

pub(crate) use channels::BurstRow;
pub(super) use channels::{ChannelBinding, Channels};
pub use channels::{Column, ColumnValue};
pub(super) use clocks::{Clocks, LaneSet, Times, assign, lane_set, lanes};
pub(super) use collision::CollisionQuery;
pub use collision::Hit;
pub(super) use columns::{Columns, LANES, Lanes, UNUSED, common_value};
pub use desc::{InstanceDesc, Ticking};
pub(super) use draw_settings::{DrawOverrides, DrawSettings};
pub use error::EffectError;
pub use height_field::HeightField;
pub(super) use height_field::Terrain;
pub use instance::Status;
pub(super) use instance::{CATCH_UP_STEP, Instance, Pose, Substep};
pub(super) use pace::{Pace, Paces};
pub(super) use record::{BlendLayout, MeasuredWords, RecordLayout, SIZE_WORD, record_layout};
pub(super) use surfaces::{SurfaceBinding, SurfaceList, Surfaces, find_surface};
pub(super) use tables::check_column;
pub(crate) use tables::{MOST_ROWS, Table};

pub use crate::packet::particles::{EffectId, InstanceId};
