*** Settings ***
Documentation       Fills in the lab's invoice form, on the host that RDP_HOST, RDP_PORT, RDP_USERNAME and RDP_PASSWORD name.
Library             rdp_automation.RdpLibrary
Suite Setup         Connect    %{RDP_HOST}:%{RDP_PORT=3389}    username=%{RDP_USERNAME}    password=${PASSWORD}
Suite Teardown      Close

*** Variables ***
${PASSWORD: Secret}     %{RDP_PASSWORD}

*** Test Cases ***
Post An Invoice
    Set Default Timeout    20
    Target Select    Country    Österreich
    Target Check    Urgent
    Target Fill    Company    Müller & Söhne
    Target Click    Post
    ${confirmation} =    Locate Find    Booked as
    Should Be Equal    ${confirmation.line}    Booked as number 1
