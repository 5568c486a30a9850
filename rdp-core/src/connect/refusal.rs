//! Why a logon was refused, from the status codes of NLA and of logon notices.

use ironrdp_pdu::rdp::session_info::{
    LogonErrorNotificationData as Data, LogonErrorNotificationDataErrorCode as DataCode,
    LogonErrorNotificationType as Kind, LogonErrorsInfo,
};

use crate::{Delivery, Error, ErrorCode};

/// A reason for programs, a message and a hint.
#[derive(Clone, Copy)]
pub(super) struct Refusal(pub &'static str, pub &'static str, pub &'static str);

#[rustfmt::skip]
impl Refusal {
    pub const WRONG: Self = Self("wrong_credentials", "the user name or password is wrong", "Correct them before trying again: repeated attempts lock accounts");
    pub const LOCKED: Self = Self("account_locked", "the account is locked out", "Have an administrator unlock it, and find what used a wrong password");
    pub const DISABLED: Self = Self("account_disabled", "the account is disabled", "Have an administrator enable it");
    pub const EXPIRED: Self = Self("account_expired", "the account has expired", "Have an administrator extend it");
    pub const PASSWORD_EXPIRED: Self = Self("password_expired", "the password has expired or must be changed", "Change it, then connect with the new one");
    pub const NOT_ALLOWED: Self = Self("not_allowed", "the account may not log on to this server remotely", "Add it to the Remote Desktop Users group");
    pub const RESTRICTED: Self = Self("account_restricted", "the account is restricted: it may use only Kerberos, or its password is empty", "For a member of Protected Users, set authentication to kerberos");
    pub const CLOCK: Self = Self("clock_skew", "this machine's clock and the domain's differ too much", "Synchronise them to within five minutes");
    pub const OTHER: Self = Self("other", "the server refused the logon", "Look in its Security log");

    /// The codes are those of [MS-ERREF] 2.3.1.
    pub fn from_status(status: u32) -> Self {
        match status {
            0xc000_0064 | 0xc000_006a | 0xc000_006d | 0x8009_030c => Self::WRONG,
            0xc000_0234 => Self::LOCKED,
            0xc000_0072 => Self::DISABLED,
            0xc000_0193 => Self::EXPIRED,
            0xc000_0071 | 0xc000_0224 => Self::PASSWORD_EXPIRED,
            0xc000_0022 | 0xc000_015b => Self::NOT_ALLOWED,
            0xc000_0133 => Self::CLOCK,
            0xc000_0418 | 0x8009_0302 => Self("kerberos_required", "NTLM is blocked, so the account needs Kerberos", "Set authentication to kerberos, and connect by the server's full name"),
            0xc000_006e => Self::RESTRICTED,
            0xc000_006f => Self("outside_logon_hours", "the account may not log on at this hour", "Have its logon hours widened"),
            0xc000_0070 => Self("workstation_not_allowed", "the account may not log on from this machine", "Have its list of workstations widened"),
            0xc000_02fa => Self("smart_card_required", "the account needs a smart card, which this client cannot use", "Use another account"),
            0xc000_005e | 0xc000_0192 => Self("no_logon_server", "the server cannot reach a domain controller", "Check its network and its Netlogon service"),
            0xc000_018c | 0xc000_018d => Self("domain_trust", "the server's trust relationship with the domain has failed", "Have an administrator rejoin it to the domain"),
            0xc000_0413 => Self("not_allowed", "an authentication policy forbids this account on this server", "Grant it \"Allowed to authenticate\" there"),
            _ => Self::OTHER,
        }
    }

    /// The attempt counts against the account, so the error is not safe to retry.
    pub fn error(self) -> Error {
        let error = Error::new(ErrorCode::AuthenticationFailed, self.1).with_hint(self.2);
        error.with_detail("reason", self.0).with_delivery(Delivery::Delivered)
    }
}

pub(super) fn refused_with(status: u32) -> Error {
    Refusal::from_status(status).error().with_detail("status", format!("{status:#010x}"))
}

/// The question that a Logon Errors Info says Windows is showing, if any.
pub(crate) fn logon_dialog(notice: &LogonErrorsInfo) -> Option<&'static str> {
    match notice.error_type {
        Kind::BumpOptions => Some("Windows is asking whether to disconnect another user"),
        Kind::ReconnectOptions => Some("Windows is asking which session to reconnect to"),
        Kind::SessionBusyOptions => Some("Windows says that the session is busy"),
        _ => None,
    }
}

/// The failure that a Logon Errors Info reports, if it is one ([MS-RDPBCGR] 2.2.10.1.1.4.1.1). The data field
/// holds a session id for the notices that only announce a dialog or say that the logon goes on.
pub(crate) fn logon_failure(notice: &LogonErrorsInfo) -> Option<Error> {
    let in_use = |message| Refusal("session_in_use", message, "Wait for the other user, or use another server").error();
    match (&notice.error_type, &notice.error_data) {
        (Kind::NtStatus(_), Data::ErrorCode(DataCode::Warning)) => None,
        (Kind::NtStatus(status @ 0x8000_0000..), _) => Some(refused_with(*status)),
        (Kind::NtStatus(_) | Kind::AccessDenied, Data::ErrorCode(DataCode::FailedBadPassword)) => {
            Some(Refusal::WRONG.error())
        }
        (Kind::NtStatus(_), Data::ErrorCode(DataCode::FailedUpdatePassword)) => Some(Refusal::PASSWORD_EXPIRED.error()),
        (Kind::NtStatus(_), Data::ErrorCode(DataCode::FailedOther)) | (Kind::SessionTerminate, _) => {
            Some(Refusal::OTHER.error())
        }
        (Kind::AccessDenied | Kind::NoPermission, _) => Some(Refusal::NOT_ALLOWED.error()),
        (Kind::DisconnectRefused, _) => Some(in_use("the user at the desktop refused to be disconnected")),
        _ => None,
    }
}
