//! Collects what the validation layer says.

use std::ffi::c_void;
use std::sync::Arc;

use ash::vk;
use parking_lot::Mutex;

/// The validation layer's warnings and errors. It outlives the device, so that what is said when
/// that is destroyed, such as a leak, can be read too.
#[derive(Clone, Debug, Default)]
pub struct ValidationLog(Arc<Mutex<Vec<String>>>);

impl ValidationLog {
    /// Takes the messages so far.
    pub fn take(&self) -> Vec<String> {
        std::mem::take(&mut self.0.lock())
    }

    /// A messenger that writes to this log, which must outlive it.
    pub(super) fn messenger(&self) -> vk::DebugUtilsMessengerCreateInfoEXT<'static> {
        use vk::{
            DebugUtilsMessageSeverityFlagsEXT as Severity, DebugUtilsMessageTypeFlagsEXT as Kind,
        };
        vk::DebugUtilsMessengerCreateInfoEXT::default()
            .message_severity(Severity::WARNING | Severity::ERROR)
            .message_type(Kind::VALIDATION | Kind::PERFORMANCE)
            .pfn_user_callback(Some(receive))
            .user_data(Arc::as_ptr(&self.0).cast_mut().cast())
    }
}

unsafe extern "system" fn receive(
    _: vk::DebugUtilsMessageSeverityFlagsEXT,
    _: vk::DebugUtilsMessageTypeFlagsEXT,
    data: *const vk::DebugUtilsMessengerCallbackDataEXT<'_>,
    log: *mut c_void,
) -> vk::Bool32 {
    // SAFETY: Vulkan passes valid data, and the pointer from `messenger`, whose log is alive.
    let (id, message, log) = unsafe {
        let log = &*log.cast::<Mutex<Vec<String>>>();
        ((*data).message_id_name_as_c_str(), (*data).message_as_c_str(), log)
    };
    let [id, message] = [id, message].map(|text| text.unwrap_or_default().to_string_lossy());
    log.lock().push(format!("{id}: {message}"));
    vk::FALSE
}
