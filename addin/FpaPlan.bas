' Applies a change whole or not at all. Python draws the new cells into a scratch workbook, whose first sheet lists
' the steps (see fpa_xl/books/live_plan.py). Cells are only ever copied from there, so Excel parses no user's text.
Option Explicit
Option Private Module

Public Scratch As Workbook
Public Undo As Collection        ' how to take back each step so far
Public Leftovers As Collection   ' staged sheets and backups, deleted at the end
Private finalSheet As Object
Private modelChanged As Boolean

Public Sub ApplyPlan(ByVal book As Workbook, ByVal scratchPath As String)
    Dim before As Variant, problem As String, restored As Boolean
    If book.Worksheets(1).Rows.Count = 65536 Then Refuse "This workbook is in the old .xls format. Save it as .xlsx, open it again and retry."
    If book.MultiUserEditing Then Refuse "This workbook is shared in the old way. Click Review, Unshare Workbook, then try again."
    Set Undo = New Collection
    Set Leftovers = New Collection
    Set finalSheet = book.ActiveSheet
    modelChanged = False
    before = Array(Application.ScreenUpdating, Application.EnableEvents, Application.DisplayAlerts, Application.Calculation, Application.CopyObjectsWithCells)
    Application.EnableCancelKey = xlDisabled
    SetState Array(False, False, False, xlCalculationManual, True)  ' without the last, a copied sheet has no charts

    problem = Attempt(book, scratchPath)
    restored = True
    If problem <> "" Then restored = TakeBack()
    Tidy book, restored
    If modelChanged Then Recalculate book
    SetState before
    Application.EnableCancelKey = xlInterrupt
    If Not restored Then problem = problem & " Not everything could be put back. Your own cells are untouched, and earlier results are on the sheets whose names end in (2)."
    If problem <> "" Then Refuse problem
End Sub

Private Sub SetState(ByVal state As Variant)
    On Error Resume Next
    Application.CopyObjectsWithCells = state(4)
    Application.Calculation = state(3)
    Application.DisplayAlerts = state(2)
    Application.EnableEvents = state(1)
    Application.ScreenUpdating = state(0)
End Sub

Private Function Attempt(ByVal book As Workbook, ByVal scratchPath As String) As String
    Dim steps As Variant, i As Long
    On Error GoTo failed
    Set Scratch = Workbooks.Open(Filename:=scratchPath, UpdateLinks:=0, ReadOnly:=True, AddToMru:=False)
    steps = Scratch.Worksheets(1).UsedRange.Value2
    For i = 1 To UBound(steps, 1)
        DoStep book, CStr(steps(i, 1)), CStr(steps(i, 2)), CStr(steps(i, 3)), CStr(steps(i, 4)), CStr(steps(i, 5))
    Next
    Exit Function
failed:
    Attempt = Failure(Err.Number, Err.Description, "The results could not be written.")
End Function

Private Sub DoStep(ByVal book As Workbook, ByVal verb As String, ByVal sheetName As String, ByVal a As String, ByVal b As String, ByVal c As String)
    Dim ws As Worksheet
    Set ws = FindSheet(book, sheetName)
    If sheetName = MODEL_SHEET Or sheetName = SETTINGS_SHEET Then modelChanged = True
    Select Case verb
        Case "need structure"
            If book.ProtectStructure Then Refuse "The workbook's structure is protected. Click Review, Protect Workbook to lift that, then try again."
        Case "need sheet"
            If ws.ProtectContents Then Refuse "Sheet """ & sheetName & """ is protected. Click Review, Unprotect Sheet, then try again."
        Case "need plain"
            RequirePlain ws
        Case "keep"
            KeepColumn ws.Range(a)
        Case "stretch"
            StretchLedger ws.Range(a), b, c
        Case "style"
            StyleHeading Scratch.Worksheets(b).Range(a), ws.Range(c)
        Case "paste"
            PasteColumn ws.Range(a), Scratch.Worksheets(b).Range(a)
        Case "empty"
            EmptyColumn ws.Range(a)
        Case "width"
            ws.Range(a).ColumnWidth = Val(b)
        Case "sheet"
            PlaceSheet book, sheetName, Scratch.Worksheets(a), (b = "hidden")
        Case "formula"
            ws.Range(a).Formula = b
        Case "marker"
            SetName ws, a, b, False
        Case "name"
            SetName book, a, b, True
        Case "remove"
            DeleteSheet ws
        Case "show"
            Set finalSheet = ws
        Case "end"
        Case Else
            Refuse "The add-in is older than FPA. Close Excel and run fpa-xl addin install again."
    End Select
End Sub

' The owner is a workbook or a sheet. An empty formula removes the name.
Private Sub SetName(ByVal owner As Object, ByVal bare As String, ByVal formulaText As String, ByVal shown As Boolean)
    Dim old As Name, oldText As String
    Set old = FindName(owner, bare)
    If Not old Is Nothing Then oldText = old.RefersTo
    If oldText = formulaText Then Exit Sub
    If formulaText = "" Then
        old.Delete
    Else
        owner.Names.Add Name:=bare, RefersTo:=formulaText, Visible:=shown
    End If
    Undo.Add Array("name", owner, bare, oldText, shown)
End Sub

Private Function FindName(ByVal owner As Object, ByVal bare As String) As Name
    Dim candidate As Name, found As String
    For Each candidate In owner.Names
        found = candidate.Name
        If TypeName(owner) = "Worksheet" Then found = BareName(found)
        If UCase$(found) = UCase$(bare) Then Set FindName = candidate
    Next
End Function

' Undoes the steps, last first, and goes on past any that fails. True if all went back.
Private Function TakeBack() As Boolean
    Dim i As Long
    TakeBack = True
    For i = Undo.Count To 1 Step -1
        If Not Undone(Undo(i)) Then TakeBack = False
    Next
End Function

Private Function Undone(ByVal entry As Variant) As Boolean
    On Error GoTo failed
    Select Case entry(0)
        Case "column"
            RestoreColumn entry(1), entry(2), entry(3), entry(4)
        Case "table"
            entry(1).Resize entry(2)
        Case "filter"
            SetFilter entry(1), entry(2), entry(3)
        Case "new sheet"
            DeleteSheet entry(1)
        Case "old sheet"
            Refill entry(1), entry(2)
            entry(1).Visible = entry(3)
        Case "name"
            SetName entry(1), entry(2), entry(3), entry(4)
    End Select
    Undone = True
failed:
End Function

Private Sub Tidy(ByVal book As Workbook, ByVal dropBackups As Boolean)
    Dim ws As Variant
    On Error Resume Next
    Application.CutCopyMode = False
    If dropBackups Then
        For Each ws In Leftovers
            DeleteSheet ws
        Next
    End If
    Scratch.Close SaveChanges:=False
    book.Activate
    finalSheet.Activate  ' fails, harmlessly, if it was removed
    Set Scratch = Nothing
    Set Undo = Nothing
    Set Leftovers = Nothing
    Set finalSheet = Nothing
End Sub
