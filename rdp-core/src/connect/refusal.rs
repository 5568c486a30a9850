//! Why a logon was refused, from the status codes of NLA and of logon notices.

use ironrdp_pdu::rdp::session_info::{
    LogonErrorNotificationData as Data, LogonErrorNotificationDataErrorCode as DataCode,
    LogonErrorNotificationType as Kind, LogonErrorsInfo,
};

use crate::{Delivery, Error, ErrorCode};

// The codes are those of [MS-ERREF] 2.3.1 and 2.1.1.
const STATUS_ACCESS_DENIED: u32 = 0xc000_0022;
const STATUS_NO_LOGON_SERVERS: u32 = 0xc000_005e;
const STATUS_NO_SUCH_USER: u32 = 0xc000_0064;
const STATUS_WRONG_PASSWORD: u32 = 0xc000_006a;
const STATUS_LOGON_FAILURE: u32 = 0xc000_006d;
const STATUS_ACCOUNT_RESTRICTION: u32 = 0xc000_006e;
const STATUS_INVALID_LOGON_HOURS: u32 = 0xc000_006f;
const STATUS_INVALID_WORKSTATION: u32 = 0xc000_0070;
const STATUS_PASSWORD_EXPIRED: u32 = 0xc000_0071;
const STATUS_ACCOUNT_DISABLED: u32 = 0xc000_0072;
const STATUS_TIME_DIFFERENCE_AT_DC: u32 = 0xc000_0133;
const STATUS_LOGON_TYPE_NOT_GRANTED: u32 = 0xc000_015b;
const STATUS_TRUSTED_DOMAIN_FAILURE: u32 = 0xc000_018c;
const STATUS_TRUSTED_RELATIONSHIP_FAILURE: u32 = 0xc000_018d;
const STATUS_NETLOGON_NOT_STARTED: u32 = 0xc000_0192;
const STATUS_ACCOUNT_EXPIRED: u32 = 0xc000_0193;
const STATUS_PASSWORD_MUST_CHANGE: u32 = 0xc000_0224;
const STATUS_ACCOUNT_LOCKED_OUT: u32 = 0xc000_0234;
const STATUS_SMARTCARD_LOGON_REQUIRED: u32 = 0xc000_02fa;
const STATUS_AUTHENTICATION_FIREWALL_FAILED: u32 = 0xc000_0413;
const STATUS_NTLM_BLOCKED: u32 = 0xc000_0418;
const SEC_E_UNSUPPORTED_FUNCTION: u32 = 0x8009_0302;
const SEC_E_LOGON_DENIED: u32 = 0x8009_030c;
/// Lower codes mean success, or only inform.
const FIRST_FAILURE_STATUS: u32 = 0x8000_0000;

#[derive(Clone, Copy)]
pub(super) struct Refusal {
    /// A fixed word for programs to compare.
    pub reason: &'static str,
    pub message: &'static str,
    pub hint: &'static str,
}

impl Refusal {
    pub const WRONG: Self = Self::new(
        "wrong_credentials",
        "the user name or password is wrong",
        "Correct them before trying again: repeated attempts lock accounts",
    );
    pub const LOCKED: Self = Self::new(
        "account_locked",
        "the account is locked out",
        "Have an administrator unlock it, and find what used a wrong password",
    );
    pub const DISABLED: Self =
        Self::new("account_disabled", "the account is disabled", "Have an administrator enable it");
    pub const EXPIRED: Self =
        Self::new("account_expired", "the account has expired", "Have an administrator extend it");
    pub const PASSWORD_EXPIRED: Self = Self::new(
        "password_expired",
        "the password has expired or must be changed",
        "Change it, then connect with the new one",
    );
    pub const NOT_ALLOWED: Self = Self::new(
        "not_allowed",
        "the account may not log on to this server remotely",
        "Add it to the Remote Desktop Users group",
    );
    pub const RESTRICTED: Self = Self::new(
        "account_restricted",
        "the account is restricted: it may use only Kerberos, or its password is empty",
        "For a member of Protected Users, set authentication to kerberos",
    );
    pub const CLOCK: Self = Self::new(
        "clock_skew",
        "this machine's clock and the domain's differ too much",
        "Synchronise them to within five minutes",
    );
    pub const OTHER: Self = Self::new("other", "the server refused the logon", "Look in its Security log");

    pub const fn new(reason: &'static str, message: &'static str, hint: &'static str) -> Self {
        Self { reason, message, hint }
    }

    pub fn from_status(status: u32) -> Self {
        match status {
            STATUS_NO_SUCH_USER | STATUS_WRONG_PASSWORD | STATUS_LOGON_FAILURE | SEC_E_LOGON_DENIED => Self::WRONG,
            STATUS_ACCOUNT_LOCKED_OUT => Self::LOCKED,
            STATUS_ACCOUNT_DISABLED => Self::DISABLED,
            STATUS_ACCOUNT_EXPIRED => Self::EXPIRED,
            STATUS_PASSWORD_EXPIRED | STATUS_PASSWORD_MUST_CHANGE => Self::PASSWORD_EXPIRED,
            STATUS_ACCESS_DENIED | STATUS_LOGON_TYPE_NOT_GRANTED => Self::NOT_ALLOWED,
            STATUS_TIME_DIFFERENCE_AT_DC => Self::CLOCK,
            STATUS_NTLM_BLOCKED | SEC_E_UNSUPPORTED_FUNCTION => Self::new(
                "kerberos_required",
                "NTLM is blocked, so the account needs Kerberos",
                "Set authentication to kerberos, and connect by the server's full name",
            ),
            STATUS_ACCOUNT_RESTRICTION => Self::RESTRICTED,
            STATUS_INVALID_LOGON_HOURS => Self::new(
                "outside_logon_hours",
                "the account may not log on at this hour",
                "Have its logon hours widened",
            ),
            STATUS_INVALID_WORKSTATION => Self::new(
                "workstation_not_allowed",
                "the account may not log on from this machine",
                "Have its list of workstations widened",
            ),
            STATUS_SMARTCARD_LOGON_REQUIRED => Self::new(
                "smart_card_required",
                "the account needs a smart card, which this client cannot use",
                "Use another account",
            ),
            STATUS_NO_LOGON_SERVERS | STATUS_NETLOGON_NOT_STARTED => Self::new(
                "no_logon_server",
                "the server cannot reach a domain controller",
                "Check its network and its Netlogon service",
            ),
            STATUS_TRUSTED_DOMAIN_FAILURE | STATUS_TRUSTED_RELATIONSHIP_FAILURE => Self::new(
                "domain_trust",
                "the server's trust relationship with the domain has failed",
                "Have an administrator rejoin it to the domain",
            ),
            STATUS_AUTHENTICATION_FIREWALL_FAILED => Self::new(
                "not_allowed",
                "an authentication policy forbids this account on this server",
                "Grant it \"Allowed to authenticate\" there",
            ),
            _ => Self::OTHER,
        }
    }

    /// The attempt counts against the account, so the error is not safe to retry.
    pub fn error(self) -> Error {
        let error = Error::new(ErrorCode::AuthenticationFailed, self.message).with_hint(self.hint);
        error.with_detail("reason", self.reason).with_delivery(Delivery::Delivered)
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
    let in_use =
        |message| Refusal::new("session_in_use", message, "Wait for the other user, or use another server").error();
    match (&notice.error_type, &notice.error_data) {
        (Kind::NtStatus(_), Data::ErrorCode(DataCode::Warning)) => None,
        (Kind::NtStatus(status @ FIRST_FAILURE_STATUS..), _) => Some(refused_with(*status)),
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
