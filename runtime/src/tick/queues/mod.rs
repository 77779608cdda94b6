//! The containers that find what is due, and put it in order, without allocating in a steady frame.

mod sorted_list;
mod sorter;
mod wheel;

pub(super) use self::sorted_list::{Entry, SortedList, count_below};
pub(super) use self::sorter::{RunSorter, merge_back};
pub(super) use self::wheel::Wheel;
